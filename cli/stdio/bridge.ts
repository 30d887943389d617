// Carries one client's messages to the gateway and back, in the client's own era.
import type { JsonObject } from '../../json/exact.ts';
import type { RawObject } from '../../json/raw.ts';
import { encodeError } from '../../mcp/protocol/encode.ts';
import { CODE, RpcError } from '../../mcp/protocol/errors.ts';
import { messagesIn, wasNotSent, type Link, type Reply } from '../link/link.ts';
import { modernHeaders, ownRequest, toolsAt } from '../link/requests.ts';
import { answerIn, idText, type ClientMessage } from './messages.ts';
import { Session } from './session.ts';
import { keepListening, type Write } from './streams.ts';

export class Bridge {
  readonly #link: Link;
  readonly #write: Write;
  readonly #ensureGateway: (() => Promise<void>) | undefined;
  /** The requests that the client may still cancel, by id. */
  readonly #open = new Map<string, AbortController>();
  readonly #running = new Set<Promise<unknown>>();
  /** The definitions of the tools that repeat arguments in headers. */
  #tools = new Map<unknown, JsonObject>();
  #session: Session | undefined;
  #handshake: Promise<unknown> | undefined;
  #gateway: Promise<void> | undefined;
  #presence: AbortController | undefined;

  constructor(link: Link, write: Write, ensureGateway?: () => Promise<void>) {
    this.#link = link;
    this.#write = write;
    this.#ensureGateway = ensureGateway;
  }

  receive(message: ClientMessage): void {
    const { method, params, ids } = message;
    if (method === 'notifications/cancelled') {
      this.#open.get(idText(params.requestId))?.abort();
      // In the modern era, closing the response is the cancellation.
      if (!this.#session) return;
    }
    const stop = new AbortController();
    // Closing a batch's response would lose the answers to its other requests.
    if (ids.length === 1) this.#open.set(ids[0] as string, stop);
    const listens = message.isModern && method === 'subscriptions/listen';
    const work = (listens ? this.#listen(message, stop) : this.#relay(message, stop.signal, this.#handshake))
      .catch((error: unknown) => (stop.signal.aborted ? undefined : this.#fail(message, error)))
      .finally(() => {
        for (const id of ids) if (this.#open.get(id) === stop) this.#open.delete(id);
        this.#running.delete(work);
      });
    if (method === 'initialize') this.#handshake = work;
    if (!listens) this.#running.add(work);
  }

  /** Resolves when each request has had its answer. */
  async settled(): Promise<void> {
    await Promise.all(this.#running);
  }

  /** Tells the gateway that this window has closed. */
  async end(): Promise<void> {
    await this.#session?.end(AbortSignal.timeout(1000));
  }

  async #listen({ method, params, bytes, ids }: ClientMessage, stop: AbortController): Promise<void> {
    await this.#reach();
    const request = { headers: modernHeaders(method, params), body: bytes };
    const refusal = await keepListening(this.#link, request, stop, this.#write);
    if (refusal) await this.#write(encodeError(ids[0], refusal));
  }

  #reach(): Promise<void> | undefined {
    return (this.#gateway ??= this.#ensureGateway?.().catch((error: unknown) => {
      this.#gateway = undefined;
      throw new RpcError(CODE.unavailable, `Cortex: ${(error as Error).message}`);
    }));
  }

  async #send(message: ClientMessage, signal: AbortSignal): Promise<Reply> {
    const { method, params, bytes: body, isModern } = message;
    const send = (): Promise<Reply> => {
      if (isModern)
        return this.#link.send({ headers: modernHeaders(method, params, this.#tools.get(params.name)), body, signal });
      return (method === 'initialize' ? this.#link : (this.#session ?? this.#link)).send({ body, signal });
    };
    const reached = this.#reach();
    await reached;
    return send().catch(async (error: unknown) => {
      if (!wasNotSent(error) || !this.#ensureGateway) throw error;
      if (this.#gateway === reached) this.#gateway = undefined;
      await this.#reach();
      return send();
    });
  }

  async #relay(message: ClientMessage, signal: AbortSignal, after?: Promise<unknown>, again = false): Promise<void> {
    await after;
    const reply = await this.#send(message, signal);
    const found = await this.#untilAnswer(reply);
    if (!found && message.ids.length > 0) throw new Error(`it ended its reply early (HTTP ${reply.statusCode})`);
    if (!found) return;
    const { bytes, answer } = found;
    const error = answer.has('error') ? RpcError.fromWire(answer.get('error')) : undefined;
    // The gateway refuses such a call before it runs.
    if (error?.code === CODE.headerMismatch && !again) {
      this.#tools = new Map((await toolsAt(this.#link)).map((tool) => [tool.name, tool]));
      return this.#relay(message, signal, undefined, true);
    }
    if (!error) this.#answered(message, reply, answer);
    // A request that is refused before its body is read is answered with no id.
    else if (answer.get('id') == null) throw error;
    await this.#write(bytes);
  }

  /** Passes on the notifications and questions in a reply, and gives its answer. */
  async #untilAnswer(reply: Reply): Promise<{ bytes: Buffer; answer: RawObject } | undefined> {
    for await (const bytes of messagesIn(reply)) {
      const answer = answerIn(bytes);
      if (answer) return { bytes, answer };
      await this.#write(bytes);
    }
    return undefined;
  }

  #answered(message: ClientMessage, reply: Reply, answer: RawObject): void {
    if (message.isModern) return this.#showPresence();
    if (message.method !== 'initialize') return this.#session?.note(message);
    void this.end();
    this.#session = new Session(this.#link, this.#write, message.bytes, reply);
    this.#session.listen(answer.toBuffer());
  }

  /** The gateway keeps a window's processes for as long as the window has a stream open. */
  #showPresence(): void {
    if (this.#presence) return;
    this.#presence = new AbortController();
    void keepListening(
      this.#link,
      ownRequest('subscriptions/listen', { notifications: {} }),
      this.#presence,
      async () => {},
    );
  }

  async #fail({ ids }: ClientMessage, cause: unknown): Promise<void> {
    const { host } = this.#link.url;
    const { message } = cause as Error;
    const words = wasNotSent(cause)
      ? `Cortex cannot reach the gateway at ${host}: ${message}`
      : `Cortex got no answer from the gateway at ${host}, so the request may or may not have run: ${message}`;
    const error = cause instanceof RpcError ? cause : new RpcError(CODE.unavailable, words);
    // Clients keep what a server prints, and often show little of an error.
    console.error(error.message);
    for (const id of ids) await this.#write(encodeError(id, error));
  }
}
