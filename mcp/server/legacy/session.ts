// What one replica knows of a legacy client's session.
import { randomUUID } from 'node:crypto';
import { ownCall, wantsLog, type Call, type Client, type LogLevel, type ServerRequest } from '../../protocol/call.ts';
import { Cancellation } from '../../protocol/cancellation.ts';
import { encodeRequest } from '../../protocol/encode.ts';
import { CODE, RpcError, invalidParams } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { IdMap } from '../../protocol/id-map.ts';
import type { Caller } from '../caller.ts';
import type { ResponseWriter } from '../http/response-writer.ts';

/** Subscriptions outlast their stream by this long, which covers a client that is opening one. */
const LINGER_MS = 30_000;

export class LegacySession {
  client: Client;
  logLevel: LogLevel = 'info';
  ended = false;
  stream: ResponseWriter | undefined;
  readonly identity: string;
  /** Tells this client from others. It is the same in every replica, and gives no access. A lone message has none. */
  readonly clientId: string | undefined;
  // Most sessions are idle, so these are made on first use.
  tasks: Set<string> | undefined;
  #running: IdMap<Call> | undefined;
  #questions: Map<unknown, (outcome: unknown) => void> | undefined;
  /** A URI with no cancellation is wanted, but has no stream here to be delivered on. */
  #subscriptions: Map<string, Cancellation | undefined> | undefined;
  #linger: NodeJS.Timeout | undefined;

  constructor(identity: string, client: Client, clientId?: string) {
    this.clientId = clientId;
    this.identity = identity;
    this.client = client;
  }

  get idle(): boolean {
    return !this.stream && !this.#running;
  }

  /** Returns the key for `finished`. */
  started(call: Call): number {
    return (this.#running ??= new IdMap()).add(call);
  }

  finished(key: number): void {
    this.#running?.take(key);
    if (this.#running?.size === 0) this.#running = undefined;
  }

  /** For `tasks/list`, which shows the latest tasks that this session has started. */
  rememberTask(id: string): void {
    const tasks = (this.tasks ??= new Set()).add(id);
    if (tasks.size > LIMITS.listedTasks) tasks.delete(tasks.values().next().value ?? '');
  }

  /** Returns whether the call was running here. */
  cancel(id: string | undefined): boolean {
    const found = this.#running?.values().filter((call) => call.id === id) ?? [];
    for (const { cancellation } of found) cancellation.cancel();
    return found.length > 0;
  }

  /** Asks on the call's own stream or, when the client has dropped that, on the session's. */
  async ask(question: ServerRequest, withdrawn: Cancellation, own: ResponseWriter): Promise<unknown> {
    const writer = own.open && own.canStream ? own : this.stream;
    if (!writer) throw new RpcError(CODE.unavailable, 'The client has no stream open to be asked on');
    const id = randomUUID();
    const { promise, resolve } = Promise.withResolvers<unknown>();
    using _timer = setTimeout(() => resolve(new RpcError(CODE.timeout, 'The client did not answer')), LIMITS.answerMs);
    (this.#questions ??= new Map()).set(id, resolve);
    writer.send([encodeRequest(id, question)]);
    try {
      const outcome = await withdrawn.race(promise);
      if (outcome instanceof RpcError) throw outcome;
      return outcome;
    } finally {
      if (this.#questions.delete(id)) writer.notify({ method: 'notifications/cancelled', params: { requestId: id } });
    }
  }

  /** Returns whether the question was asked here. */
  answer(id: unknown, outcome: unknown): boolean {
    this.#questions?.get(id)?.(outcome);
    return this.#questions?.delete(id) ?? false;
  }

  /** Makes `writer` the stream for all that belongs to no call, until it closes. */
  attach(caller: Caller, writer: ResponseWriter): void {
    this.stream?.finish();
    this.stream = writer;
    clearTimeout(this.#linger);
    const closed = new Cancellation();
    caller.service.watch(
      (notification) => {
        if (notification.method !== 'notifications/message' || wantsLog(this.logLevel, notification.params.level))
          writer.notify(notification);
      },
      closed,
      this,
    );
    writer.response.once('close', () => {
      closed.cancel();
      if (this.stream !== writer) return;
      this.stream = undefined;
      this.#releaseSoon();
    });
    for (const [uri, live] of this.#subscriptions ?? []) {
      const call = ownCall('resources/subscribe', { uri }, { quotaKey: caller.quotaKey, client: this.client });
      if (!live) this.#hold(caller, call, uri).catch(() => {});
    }
  }

  /** `remembered` only notes the URI, for a stream that may open here later. */
  async subscribe(caller: Caller, call: Call, remembered: boolean): Promise<void> {
    const { uri } = call.params;
    const subscriptions = (this.#subscriptions ??= new Map());
    if (typeof uri !== 'string') throw invalidParams('"uri" must be a string');
    if (subscriptions.get(uri)) return;
    const most = LIMITS.subscriptionsPerStream;
    if (subscriptions.size >= most)
      throw new RpcError(CODE.overloaded, `A session can subscribe to at most ${most} resources`);
    if (remembered && !this.stream) return void subscriptions.set(uri, undefined);
    await this.#hold(caller, call, uri).catch((error: unknown) => {
      subscriptions.delete(uri);
      throw error;
    });
    if (!this.stream) this.#releaseSoon();
  }

  unsubscribe(uri: unknown): void {
    this.#subscriptions?.get(uri as string)?.cancel();
    this.#subscriptions?.delete(uri as string);
  }

  end({ service }: Caller): void {
    this.ended = true;
    if (this.clientId !== undefined) service.leave?.(this.clientId);
    for (const { cancellation } of this.#running?.values() ?? []) cancellation.cancel();
    this.#release();
    this.stream?.finish();
  }

  async #hold(caller: Caller, call: Call, uri: string): Promise<void> {
    const cancellation = new Cancellation();
    this.#subscriptions?.set(uri, cancellation);
    call.cancellation.on((reason) => cancellation.cancel(reason));
    const notify: Call['notify'] = (notification) => this.stream?.notify(notification);
    await caller.service.call({ ...call, cancellation, ask: undefined, notify });
  }

  #releaseSoon(): void {
    clearTimeout(this.#linger);
    if (this.#subscriptions?.size) this.#linger = setTimeout(() => this.#release(), LINGER_MS).unref();
  }

  #release(): void {
    for (const [uri, live] of this.#subscriptions ?? []) {
      live?.cancel();
      this.#subscriptions?.set(uri, undefined);
    }
  }
}
