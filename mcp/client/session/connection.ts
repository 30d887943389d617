// One JSON-RPC conversation with a server. It gives each request an id, and matches the server's messages to them.
import { RawObject } from '../../../json/raw.ts';
import { objectAt, wantsLog, type Call, type Notification, type ServerRequest } from '../../protocol/call.ts';
import { encodeNotification } from '../../protocol/encode.ts';
import { CODE, RpcError } from '../../protocol/errors.ts';
import { META, MODERN_VERSION } from '../../protocol/versions.ts';
import { RELATED_TASK } from '../../tasks/shapes.ts';
import { writeCall } from './request-encoding.ts';
import { UpstreamFailure } from '../failure.ts';
import { outlineOf, type Outline } from '../transport/outline.ts';
import { PendingRequests, type Pending } from './pending.ts';
import { ServerRequests } from './server-requests.ts';
import { malformed, ownIdOf, readServerMessages, type ServerMessage } from '../transport/parse.ts';
import type { Receiver, Sender, Transport } from '../transport/transport.ts';
import type { Roots, RootsAsked } from './roots.ts';

/** When a call fails after a question that its client could not answer, the missing capability is given as the cause. */
function blameCapability({ lacked }: Pending, outcome: RawObject | RpcError): RawObject | RpcError {
  if (!lacked || (outcome instanceof RawObject && outcome.get('isError') !== true)) return outcome;
  const message = `The server needs a client with the ${Object.keys(lacked).join()} capability for this`;
  return new RpcError(CODE.missingCapability, message, { requiredCapabilities: lacked });
}

export class Connection implements Receiver {
  readonly transport: Transport;
  /** The agreed revision of the protocol. Undefined during a legacy handshake. */
  version: string | undefined = MODERN_VERSION;
  /** The only owner whose calls the connection carries. Without an owner, a message that names no call reaches no caller. */
  owner: string | undefined;
  /** Whether the other end is an adapter or another gateway replica. */
  isRelay = false;
  /** Set when the owner is a window that has roots. */
  roots: Roots | undefined;
  /** Called when the server asks for roots outside any call or in its first, as one does that keeps them. */
  onKeepsRoots: (asks: RootsAsked) => void = () => {};
  /** Receives the notifications that belong to no request. */
  onEvent: (notification: Notification) => void = () => {};
  failure: UpstreamFailure | undefined;
  readonly #ended = Promise.withResolvers<UpstreamFailure>();
  readonly ended = this.#ended.promise;
  readonly #pending = new PendingRequests();
  readonly #serverRequests = new ServerRequests((body) => this.transport.send({ ...this.sender, body }));
  #hasServed = false;
  #closing: Promise<void> | undefined;

  constructor(dial: (receiver: Receiver) => Transport, owner: string | undefined) {
    this.owner = owner;
    this.transport = dial(this);
  }

  get modern(): boolean {
    return this.version === MODERN_VERSION;
  }

  /** The sender of the messages that belong to the connection and to no call. */
  get sender(): Sender {
    return { headers: { 'mcp-protocol-version': this.version }, owner: this.owner };
  }

  request(call: Call): Promise<RawObject> {
    return new Promise((resolve, reject) => {
      const { cancellation } = call;
      if (cancellation.reason) throw cancellation.reason;
      if (this.failure) throw UpstreamFailure.whileConnecting(this.failure);
      const id = this.#pending.next();
      const sending = this.transport.send(writeCall(call, id, this));
      const cancel = (reason: RpcError): void => this.#cancel(id, reason);
      const settle = (outcome: RawObject | RpcError): void => {
        cancellation.off(cancel);
        if (outcome instanceof RpcError) reject(outcome);
        else resolve(outcome);
      };
      this.#pending.add({ id, call, sending, openQuestions: 0, waitingSince: undefined, settle }, id);
      cancellation.on(cancel);
    });
  }

  async notify(notification: Notification): Promise<void> {
    if (this.failure) return;
    const { sender } = this;
    if (this.modern) sender.headers['mcp-method'] = notification.method;
    await this.transport.send({ ...sender, body: encodeNotification(notification) }).delivered;
  }

  close(failure = new UpstreamFailure('ConnectionLost', 'the connection to the server was closed')): Promise<void> {
    if (!this.failure) {
      this.failure = failure;
      for (const { id } of this.#pending.values()) this.failed(id, failure);
      this.#ended.resolve(failure);
    }
    return (this.#closing ??= this.transport.close(this.sender));
  }

  message(bytes: Buffer, origin?: number): void {
    try {
      for (const message of readServerMessages(bytes)) this.receive(message, origin);
    } catch (error) {
      this.unreadable(outlineOf(bytes, bytes), malformed(error), origin);
    }
  }

  receive(message: ServerMessage, origin?: number): void {
    if (message.type === 'notification') return this.#notified(message.notification, origin);
    if (message.type === 'question') return this.#asked(message.id, message.notification, origin);
    // A reply on a request's own HTTP response answers that request, even if the server gives its id as null.
    const id = message.id ?? origin ?? NaN;
    if (origin !== undefined && id !== origin) {
      return this.failed(origin, new UpstreamFailure('BadReply', "the server answered with another request's id"));
    }
    const pending = this.#pending.get(id);
    if (!pending) return this.#pending.repliedLate(id);
    pending.sending.release?.();
    if (message.outcome instanceof RpcError) message.outcome.fromLegacy = !this.modern;
    if (pending.call.ask) this.#hasServed = true;
    this.#settle(id, blameCapability(pending, message.outcome));
  }

  unreadable({ id, hasMethod }: Outline, failure: UpstreamFailure, origin?: number): void {
    if (!hasMethod) this.failed(origin ?? Number(id?.replaceAll('"', '')), failure);
    else if (id !== undefined)
      this.#serverRequests.reply(id, new RpcError(CODE.parse, 'Cortex cannot read this request'));
  }

  failed(id: number, error: RpcError): void {
    this.#pending.get(id)?.sending.abort?.();
    this.#settle(id, error);
  }

  #asked(id: string, question: ServerRequest, origin: number | undefined): void {
    if (question.method === 'roots/list') {
      const inCall = this.#pending.values().some(({ call }) => call.ask);
      if (!inCall || !this.#hasServed) this.onKeepsRoots(inCall ? 'in its first call' : 'at its start');
      if (this.roots) return this.#serverRequests.reply(id, this.roots.answer());
    }
    const task = objectAt(objectAt(question.params, '_meta'), RELATED_TASK);
    const cause = task ? this.#pending.waitingFor(task.taskId) : this.#causeOf(origin, () => this.#pending.asker());
    void this.#serverRequests.answer(id, question, cause);
  }

  /** `origin` is the request on whose HTTP response a message came. Without one, the call has to be deduced. */
  #causeOf<T>(origin: number | undefined, deduce: () => T): Pending | T | undefined {
    if (origin !== undefined) return this.#pending.get(origin);
    return this.owner === undefined ? undefined : deduce();
  }

  /** Finds the request that a message names. A message on one request's HTTP response must not reach another's caller. */
  #named(ownId: unknown, origin: number | undefined): Pending | undefined {
    const id = ownIdOf(ownId) ?? NaN;
    return origin === undefined || id === origin ? this.#pending.get(id) : undefined;
  }

  #notified(notification: Notification, origin: number | undefined): void {
    const { method, params } = notification;
    const subscription = objectAt(params, '_meta')?.[META.subscription];
    if (subscription !== undefined) return this.#named(subscription, origin)?.call.notify(notification);
    if (method === 'notifications/progress') return this.#progressed(notification, origin);
    if (method === 'notifications/cancelled') return this.#withdrawn(params.requestId, origin);
    return method === 'notifications/message' ? this.#logged(notification, origin) : this.onEvent(notification);
  }

  #logged(notification: Notification, origin: number | undefined): void {
    const call = this.#causeOf(origin, () => this.#pending.logger())?.call;
    if (!call && origin === undefined) this.onEvent(notification);
    else if (wantsLog(call?.logLevel, notification.params.level)) call?.notify(notification);
  }

  #progressed({ method, params }: Notification, origin: number | undefined): void {
    const call = this.#named(params.progressToken, origin)?.call;
    const progressToken = call?.meta.progressToken;
    if (progressToken !== undefined) call?.notify({ method, params: { ...params, progressToken } });
  }

  #withdrawn(requestId: unknown, origin: number | undefined): void {
    if (!this.modern) return this.#serverRequests.withdraw(JSON.stringify(requestId));
    // The only request that a modern server cancels is a subscription.
    const pending = this.#named(requestId, origin);
    if (pending?.call.method === 'subscriptions/listen') this.#settle(pending.id, RawObject.empty);
  }

  #cancel(id: number, reason: RpcError): void {
    const pending = this.#pending.get(id);
    if (!pending) return;
    const byClosing = this.modern && this.transport.kind === 'http';
    if (!byClosing && pending.call.method !== 'initialize') {
      void this.notify({ method: 'notifications/cancelled', params: { requestId: id, reason: reason.message } });
    }
    this.#pending.cancelled(pending);
    this.failed(id, reason);
  }

  #settle(id: number, outcome: RawObject | RpcError): void {
    const pending = this.#pending.take(id);
    if (!pending) return;
    if (pending.openQuestions > 0) this.#serverRequests.endFor(pending);
    pending.settle(outcome instanceof RpcError ? this.maskReservedCode(outcome) : outcome);
  }

  /** Two codes mean "refused unread" on modern HTTP. From any other server they are wrapped, so nothing is sent again. */
  maskReservedCode(error: RpcError): RpcError {
    const reserved = error.code === CODE.headerMismatch || error.code === CODE.unsupportedVersion;
    if (!reserved || (this.modern && this.transport.kind === 'http')) return error;
    return new RpcError(CODE.internal, error.message, { code: error.code, data: error.data });
  }
}
