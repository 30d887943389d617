// Serving one message of a legacy session, whichever transport brought it.
import type { Part } from '../../../json/parts.ts';
import { RawObject } from '../../../json/raw.ts';
import { isLogLevel, type Call } from '../../protocol/call.ts';
import { Cancellation } from '../../protocol/cancellation.ts';
import { encodeError, encodeResult } from '../../protocol/encode.ts';
import { CODE, RpcError, invalidParams, methodNotFound } from '../../protocol/errors.ts';
import type { RequestContext } from '../caller.ts';
import { idTextOf, type ClientMessage, type ClientRequest } from '../parse.ts';
import { downgradeError, downgradeResult } from './translate.ts';
import { ownMeta } from '../modern/envelope.ts';
import type { LegacySession } from './session.ts';
import type { ResponseWriter } from '../http/response-writer.ts';
import { runInputLoop } from './input-loop.ts';
import { clientOf } from './ids.ts';
import type { InFlight } from '../http/in-flight.ts';

export interface LegacyContext {
  context: RequestContext;
  session: LegacySession;
  inFlight: InFlight;
  /** Where progress, log lines and questions go. */
  writer: ResponseWriter;
  /** Tells the other replicas, when they may hold a part of this session. */
  share: (body: Buffer) => Promise<void>;
}

function initialize({ context, session }: LegacyContext, { params }: ClientRequest): RawObject {
  if (typeof params.protocolVersion !== 'string') throw invalidParams('initialize needs a "protocolVersion"');
  session.client = clientOf(params);
  const { capabilities, serverInfo, instructions } = context.caller.service.describe();
  return RawObject.of({ protocolVersion: session.client.version, capabilities, serverInfo, instructions });
}

/** These change the session and nothing else, and every replica has to know. */
async function configure({ context, session, share }: LegacyContext, call: Call, bytes: Buffer): Promise<RawObject> {
  if (call.method === 'resources/subscribe') await session.subscribe(context.caller, call, context.forwarded);
  else if (call.method === 'resources/unsubscribe') session.unsubscribe(call.params.uri);
  else if (isLogLevel(call.params.level)) session.logLevel = call.params.level;
  else throw invalidParams('"level" is not a log level');
  await share(bytes);
  return RawObject.empty;
}

function resultOf(at: LegacyContext, request: ClientRequest, call: Call): RawObject | Promise<RawObject> {
  const { caller } = at.context;
  switch (request.method) {
    case 'initialize':
      return initialize(at, request);
    case 'ping':
      return RawObject.empty;
    case 'server/discover':
    case 'subscriptions/listen':
      throw methodNotFound(request.method);
    case 'logging/setLevel':
    case 'resources/subscribe':
    case 'resources/unsubscribe':
      return at.inFlight.run(caller, call, request.size, () => configure(at, call, request.bytes));
    default:
      return at.inFlight.run(caller, call, request.size, () => runInputLoop(caller.service, call));
  }
}

async function answer(at: LegacyContext, request: ClientRequest): Promise<Part[] | undefined> {
  const { session, writer } = at;
  const { id, method, params } = request;
  const cancellation = new Cancellation();
  const call: Call = {
    id,
    method,
    params,
    meta: ownMeta(request.meta, at.context.headers),
    client: session.client,
    clientId: session.clientId,
    logLevel: session.logLevel,
    cancellation,
    quotaKey: at.context.caller.quotaKey,
    notify: (notification) => writer.notify(notification),
    ask: (question, withdrawn) => session.ask(question, withdrawn, writer),
  };
  const ticket = session.started(call);
  try {
    return encodeResult(id, downgradeResult(await resultOf(at, request, call), method, session.client.version));
  } catch (error) {
    const unwanted = cancellation.reason?.code === CODE.cancelled;
    // Lets go of whatever still waits on this call: open questions, and a call parked upstream.
    cancellation.cancel();
    return unwanted ? undefined : [encodeError(id, downgradeError(RpcError.from(error), method))];
  } finally {
    session.finished(ticket);
  }
}

/** Resolves with the reply, if the message gets one. Never rejects. */
export async function serveLegacy(at: LegacyContext, message: ClientMessage): Promise<Part[] | undefined> {
  if (message.type === 'request') return answer(at, message);
  const { session } = at;
  const here =
    message.type === 'answer'
      ? session.answer(message.id, message.outcome)
      : message.method !== 'notifications/cancelled' || session.cancel(idTextOf(message.params.requestId));
  if (!here) await at.share(message.bytes);
  return undefined;
}
