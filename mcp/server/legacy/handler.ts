// Serving one message of a legacy session, whichever transport brought it.
import type { Part } from '../../../json/parts.ts';
import { RawObject } from '../../../json/raw.ts';
import { isLogLevel, type Call } from '../../protocol/call.ts';
import { Cancellation } from '../../protocol/cancellation.ts';
import { encodeError, encodeResult } from '../../protocol/encode.ts';
import { CODE, RpcError, invalidParams, methodNotFound } from '../../protocol/errors.ts';
import { RELAY } from '../../protocol/versions.ts';
import type { RequestContext } from '../caller.ts';
import { idTextOf, type ClientMessage, type ClientRequest, type ClientNotification } from '../parse.ts';
import { concernsTask, legacyCapabilities, rememberTask, serveTask } from './tasks.ts';
import { downgradeError, downgradeResult } from './translate.ts';
import { ownMeta } from '../modern/envelope.ts';
import type { LegacySession } from './session.ts';
import { runInputLoop } from './input-loop.ts';
import { clientOf } from './ids.ts';

export interface LegacyContext extends RequestContext {
  session: LegacySession;
}

async function initialize({ caller, session }: LegacyContext, { params }: ClientRequest): Promise<RawObject> {
  if (typeof params.protocolVersion !== 'string') throw invalidParams('initialize needs a "protocolVersion"');
  session.client = clientOf(params);
  await caller.service.described?.();
  const { version } = session.client;
  const { capabilities: offered, serverInfo, instructions } = caller.service.describe();
  const capabilities = legacyCapabilities(offered, version);
  return RawObject.of({ protocolVersion: version, capabilities, serverInfo, instructions });
}

/** These methods change only the session, and every replica has to learn of the change. */
async function configure(context: LegacyContext, call: Call, bytes: Buffer): Promise<RawObject> {
  const { session } = context;
  if (call.method === 'resources/subscribe') await session.subscribe(context.caller, call, context.forwarded);
  else if (call.method === 'resources/unsubscribe') session.unsubscribe(call.params.uri);
  else if (isLogLevel(call.params.level)) session.logLevel = call.params.level;
  else throw invalidParams('"level" is not a log level');
  await context.broadcast(bytes);
  return RawObject.empty;
}

function resultOf(context: LegacyContext, request: ClientRequest, call: Call): RawObject | Promise<RawObject> {
  const { caller, inFlight } = context;
  switch (request.method) {
    case 'initialize':
      return initialize(context, request);
    case 'ping':
      return RawObject.empty;
    case 'server/discover':
    case 'subscriptions/listen':
      throw methodNotFound(request.method);
    case 'logging/setLevel':
    case 'resources/subscribe':
    case 'resources/unsubscribe':
      return inFlight.run(caller, call, request.size, () => configure(context, call, request.bytes));
    default:
      if (concernsTask(context, call)) return inFlight.run(caller, call, request.size, () => serveTask(context, call));
      if (request.method.startsWith('tasks/')) throw methodNotFound(request.method);
      return inFlight.run(caller, call, request.size, () => runInputLoop(caller.service, call));
  }
}

async function answer(context: LegacyContext, request: ClientRequest): Promise<Part[] | undefined> {
  const { session, writer } = context;
  const { id, method, params } = request;
  const cancellation = new Cancellation();
  const call: Call = {
    id,
    method,
    params,
    meta: ownMeta(request.meta, context.headers),
    client: session.client,
    clientId: session.clientId,
    logLevel: session.logLevel,
    cancellation,
    quotaKey: context.caller.quotaKey,
    notify: (notification) => writer.notify(notification),
    ask: (question, withdrawn) => session.ask(question, withdrawn, writer),
  };
  const key = session.started(call);
  try {
    return encodeResult(id, downgradeResult(await resultOf(context, request, call), method, session.client.version));
  } catch (error) {
    const unwanted = cancellation.reason?.code === CODE.cancelled;
    // Lets go of whatever still waits on this call: open questions, and a call that is suspended upstream.
    cancellation.cancel();
    return unwanted ? undefined : [encodeError(id, downgradeError(RpcError.from(error), method))];
  } finally {
    session.finished(key);
  }
}

/** Returns false if the other replicas have to hear of the notification too. */
function notified(context: LegacyContext, { method, params }: ClientNotification): boolean {
  const { caller, session } = context;
  if (method === 'notifications/cancelled') return session.cancel(idTextOf(params.requestId));
  if (method === RELAY.task && context.forwarded) rememberTask(context, params);
  if (method !== 'notifications/roots/list_changed') return true;
  if (session.clientId !== undefined) caller.service.rootsChanged?.(session.clientId);
  return false;
}

/** Resolves with the reply, if the message gets one. Never rejects. */
export async function serveLegacy(context: LegacyContext, message: ClientMessage): Promise<Part[] | undefined> {
  if (message.type === 'request') return answer(context, message);
  const { session } = context;
  const done = message.type === 'answer' ? session.answer(message.id, message.outcome) : notified(context, message);
  if (!done) await context.broadcast(message.bytes);
  return undefined;
}
