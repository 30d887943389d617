// Serving clients of the modern era.
import { isObject } from '../../../json/exact.ts';
import { RawObject } from '../../../json/raw.ts';
import { objectAt, type Call, type Service } from '../../protocol/call.ts';
import { encodeError, encodeResult } from '../../protocol/encode.ts';
import { Refusal, RpcError, invalidParams, methodNotFound } from '../../protocol/errors.ts';
import { checkMirror } from '../../protocol/header-mirroring.ts';
import { isTaskRequest, isToolCall, mirroredName } from '../../protocol/methods.ts';
import { ALL_VERSIONS, RELAY } from '../../protocol/versions.ts';
import { requireTasks } from '../../tasks/shapes.ts';
import type { RequestContext } from '../caller.ts';
import type { ClientNotification, ClientRequest } from '../parse.ts';
import { openEnvelope, type Envelope } from './envelope.ts';
import { listen } from './listen.ts';
import { ResumableCall, SuspendedCalls, type Exchange } from './suspended-calls.ts';
import { statusOf, upgradeError, upgradeResult } from './translate.ts';

const LEGACY_ONLY = [
  'initialize',
  'ping',
  'logging/setLevel',
  'resources/subscribe',
  'resources/unsubscribe',
  'tasks/result',
  'tasks/list',
];

function exchangeOf({ caller, writer }: RequestContext, { id, method, meta }: ClientRequest): Exchange {
  return {
    notify(notification) {
      if (notification.method !== 'notifications/progress') return writer.notify(notification);
      // A suspended call goes on under the token of whichever request resumed it.
      const { progressToken } = meta;
      if (progressToken !== undefined)
        writer.notify({ ...notification, params: { ...notification.params, progressToken } });
    },
    finish(outcome) {
      if (outcome instanceof Refusal) Object.assign(writer.headers, outcome.headers);
      if (outcome instanceof RpcError) return writer.finish([encodeError(id, outcome)], statusOf(outcome));
      writer.finish(encodeResult(id, upgradeResult(outcome, method, caller.service.describe().serverInfo)));
    },
  };
}

function checkRetry({ inputResponses = {}, requestState = '' }: ClientRequest['params']): void {
  if (typeof requestState !== 'string') throw invalidParams('"requestState" must be a string');
  if (!isObject(inputResponses) || !Object.values(inputResponses).every(isObject)) {
    throw invalidParams('"inputResponses" must be an object that holds one object for each answer');
  }
}

async function discover(service: Service, exchange: Exchange): Promise<void> {
  try {
    await service.described?.();
    const { capabilities, instructions } = service.describe();
    exchange.finish(RawObject.of({ supportedVersions: ALL_VERSIONS, capabilities, instructions }));
  } catch (error) {
    exchange.finish(RpcError.from(error));
  }
}

const bindingOf = ({ caller }: RequestContext, { method, params }: ClientRequest): string =>
  `${caller.identity}\n${method}\n${String(mirroredName(method, params))}`;

export class ModernHandler {
  readonly suspended = new SuspendedCalls();

  notified({ caller, writer }: RequestContext, { meta }: ClientNotification): void {
    const state = meta[RELAY.suspended];
    const owns = (binding: string): boolean => binding.startsWith(`${caller.identity}\n`);
    if (typeof state === 'string') this.suspended.take(state, owns)?.cancellation.cancel();
    writer.finish(undefined, 202);
  }

  serve(context: RequestContext, request: ClientRequest): void {
    const exchange = exchangeOf(context, request);
    const { method, params } = request;
    const { service } = context.caller;
    try {
      const envelope = openEnvelope(context.headers, request.meta);
      const tool = isToolCall(request) && typeof params.name === 'string' ? service.tool(params.name) : undefined;
      checkMirror(context.headers, method, params, tool);
      checkRetry(params);
      if (LEGACY_ONLY.includes(method)) throw methodNotFound(method);
      if (isTaskRequest(request) || objectAt(params, 'notifications')?.taskIds) requireTasks(envelope.client);
      if (method === 'server/discover') void discover(service, exchange);
      else if (!this.#resume(context, request, exchange)) this.#start(context, request, exchange, envelope);
    } catch (error) {
      exchange.finish(RpcError.from(error));
    }
  }

  /** A state that no replica knows is the server's own, and passes through. */
  #resume(context: RequestContext, request: ClientRequest, exchange: Exchange): boolean {
    const { requestState, inputResponses } = request.params;
    if (typeof requestState !== 'string') return false;
    const call = this.suspended.take(requestState, (binding) => binding === bindingOf(context, request));
    if (!call) return context.forwardTo(requestState);
    context.writer.onAbandon = () => call.cancellation.cancel();
    call.resume(exchange, isObject(inputResponses) ? inputResponses : {});
    return true;
  }

  #start(context: RequestContext, request: ClientRequest, exchange: Exchange, envelope: Envelope): void {
    const { caller, writer, inFlight, newHandle } = context;
    const { id, method, params } = request;
    const running: ResumableCall = new ResumableCall(exchange, () =>
      this.suspended.suspend(running, newHandle(), bindingOf(context, request)),
    );
    const { cancellation } = running;
    const call: Call = {
      id,
      method,
      params,
      meta: envelope.meta,
      client: envelope.client,
      logLevel: envelope.logLevel,
      cancellation,
      quotaKey: caller.quotaKey,
      notify: (notification) => running.notify(notification),
      ask: (question, withdrawn) => running.ask(question, withdrawn),
    };
    writer.onAbandon = () => cancellation.cancel();
    const outcome =
      method === 'subscriptions/listen' ? listen(context, call) : inFlight.run(caller, call, request.size);
    outcome
      .then(
        (result) => running.settle(result),
        (error: unknown) => running.settle(upgradeError(RpcError.from(error), call)),
      )
      .catch((error: unknown) => exchange.finish(RpcError.from(error)));
  }
}
