// Serving clients of the modern era.
import { isObject } from '../../../json/exact.ts';
import { RawObject } from '../../../json/raw.ts';
import type { Call } from '../../protocol/call.ts';
import { encodeError, encodeResult } from '../../protocol/encode.ts';
import { CODE, Refusal, RpcError, invalidParams, methodNotFound } from '../../protocol/errors.ts';
import { checkMirror, subjectOf } from '../../protocol/header-mirroring.ts';
import { ALL_VERSIONS, RELAY } from '../../protocol/versions.ts';
import type { Visit } from '../caller.ts';
import type { ClientNotification, ClientRequest } from '../parse.ts';
import { openEnvelope, type Envelope } from './envelope.ts';
import { listen } from './listen.ts';
import { ModernCall, Parking, type Leg } from './suspended-calls.ts';
import type { Traffic } from '../http/in-flight.ts';
import { statusOf, upgradeError, upgradeResult } from './translate.ts';

const LEGACY_ONLY = ['initialize', 'ping', 'logging/setLevel', 'resources/subscribe', 'resources/unsubscribe'];

function legOf({ caller, outlet }: Visit, { id, method, meta }: ClientRequest): Leg {
  return {
    notify(notice) {
      if (notice.method !== 'notifications/progress') return outlet.notify(notice);
      // A parked call goes on under the token of whichever request resumed it.
      const { progressToken } = meta;
      if (progressToken !== undefined) outlet.notify({ ...notice, params: { ...notice.params, progressToken } });
    },
    finish(outcome) {
      if (outcome instanceof Refusal) Object.assign(outlet.headers, outcome.headers);
      if (outcome instanceof RpcError) return outlet.finish([encodeError(id, outcome)], statusOf(outcome));
      outlet.finish(encodeResult(id, upgradeResult(outcome, method, caller.service.describe().serverInfo)));
    },
  };
}

function checkRetry({ inputResponses = {}, requestState = '' }: ClientRequest['params']): void {
  if (typeof requestState !== 'string') throw invalidParams('"requestState" must be a string');
  if (!isObject(inputResponses) || !Object.values(inputResponses).every(isObject)) {
    throw invalidParams('"inputResponses" must be an object that holds one object for each answer');
  }
}

const ownerOf = ({ caller }: Visit, { method, params }: ClientRequest): string =>
  `${caller.identity}\n${method}\n${String(subjectOf(method, params))}`;

export class ModernFront {
  readonly #traffic: Traffic;
  readonly parking: Parking;

  constructor(traffic: Traffic, newHandle: () => string) {
    this.#traffic = traffic;
    this.parking = new Parking(newHandle);
  }

  notified({ caller, outlet }: Visit, { meta }: ClientNotification): void {
    const state = meta[RELAY.parked];
    const owns = (owner: string): boolean => owner.startsWith(`${caller.identity}\n`);
    if (typeof state === 'string') this.parking.take(state, owns)?.cancellation.cancel();
    outlet.finish(undefined, 202);
  }

  serve(visit: Visit, request: ClientRequest): void {
    const leg = legOf(visit, request);
    const { method, params } = request;
    const { service } = visit.caller;
    try {
      const envelope = openEnvelope(visit.headers, request.meta);
      const tool = method === 'tools/call' && typeof params.name === 'string' ? service.tool(params.name) : undefined;
      checkMirror(visit.headers, method, params, tool);
      checkRetry(params);
      if (LEGACY_ONLY.includes(method)) throw methodNotFound(method);
      if (method === 'server/discover') {
        const { capabilities, instructions } = service.describe();
        leg.finish(RawObject.of({ supportedVersions: ALL_VERSIONS, capabilities, instructions }));
      } else if (!this.#resume(visit, request, leg)) this.#start(visit, request, leg, envelope);
    } catch (error) {
      leg.finish(RpcError.from(error));
    }
  }

  /** A state that no replica knows is the server's own, and passes through. */
  #resume(visit: Visit, request: ClientRequest, leg: Leg): boolean {
    const { requestState, inputResponses } = request.params;
    if (typeof requestState !== 'string') return false;
    const parked = this.parking.take(requestState, (owner) => owner === ownerOf(visit, request));
    if (!parked) return visit.forwardTo(requestState);
    visit.outlet.onAbandon = () => parked.cancellation.cancel();
    parked.resume(leg, isObject(inputResponses) ? inputResponses : {});
    return true;
  }

  #start(visit: Visit, request: ClientRequest, leg: Leg, { client, logLevel, meta }: Envelope): void {
    const { caller, outlet } = visit;
    const { id, method, params } = request;
    const running = new ModernCall(leg, (parked) => this.parking.park(parked, ownerOf(visit, request)));
    const { cancellation } = running;
    const call: Call = {
      id,
      method,
      params,
      meta,
      client,
      logLevel,
      cancellation,
      workspace: caller.workspace,
      notify: (notice) => running.notify(notice),
      ask: (question, withdrawn) => running.ask(question, withdrawn),
    };
    outlet.onAbandon = () => cancellation.cancel();
    const outcome =
      method === 'subscriptions/listen' ? this.#listen(visit, call) : this.#traffic.run(caller, call, request.size);
    outcome
      .then(
        (result) => running.settle(result),
        (error: unknown) => running.settle(upgradeError(RpcError.from(error), call)),
      )
      .catch((error: unknown) => leg.finish(RpcError.from(error)));
  }

  #listen({ caller, outlet }: Visit, call: Call): Promise<RawObject> {
    if (!outlet.canStream) throw new Refusal(406, CODE.invalidRequest, 'To listen, accept text/event-stream');
    this.#traffic.keepOpen(outlet, () => call.cancellation.cancel());
    return listen(caller.service, call);
  }
}
