// A legacy client's session at the gateway, which the bridge opens again when the gateway no longer knows it.
import { parseExact } from '../../json/exact.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { LIST_KINDS, changeMethodOf } from '../../mcp/protocol/lists.ts';
import { messagesIn, type Link, type LinkRequest, type Reply } from '../link/link.ts';
import type { ClientMessage } from './messages.ts';
import { keepOpen, type Write } from './streams.ts';

const SESSION_HEADER = 'mcp-session-id';

export class Session {
  readonly #link: Link;
  readonly #write: Write;
  readonly #initialize: Buffer;
  /** The requests whose effect a gateway forgets when it restarts: the log level, and each subscription. */
  readonly #standing = new Map<string, Buffer>();
  readonly #ended = new AbortController();
  #id: string;
  #reopening: Promise<void> | undefined;

  constructor(link: Link, write: Write, initialize: Buffer, opened: Reply) {
    this.#link = link;
    this.#write = write;
    this.#initialize = initialize;
    this.#id = String(opened.headers[SESSION_HEADER]);
  }

  /** A request to a session that the gateway does not know has not been read, so it is sent again. */
  async send(request: LinkRequest, options?: { mayLogIn: boolean }): Promise<Reply> {
    const id = this.#id;
    const reply = await this.#link.send({ ...request, headers: { [SESSION_HEADER]: id } }, options);
    if (reply.statusCode !== 404) return reply;
    await reply.body.dump();
    if (id === this.#id) await (this.#reopening ??= this.#reopen().finally(() => (this.#reopening = undefined)));
    return this.#link.send({ ...request, headers: { [SESSION_HEADER]: this.#id } }, options);
  }

  note({ method, params, bytes }: ClientMessage): void {
    if (method === 'logging/setLevel') this.#standing.set(method, bytes);
    if (method === 'resources/subscribe') this.#standing.set(`uri ${String(params.uri)}`, bytes);
    if (method === 'resources/unsubscribe') this.#standing.delete(`uri ${String(params.uri)}`);
  }

  /** `answer` is the result of the handshake, which says what lists there are. */
  listen(answer: Buffer): void {
    const capabilities = objectAt(objectAt(parseExact(answer), 'result'), 'capabilities');
    const kinds = LIST_KINDS.filter((kind) => objectAt(capabilities, kind)?.listChanged);
    const { signal } = this.#ended;
    void keepOpen(signal, async (again) => {
      const reply = await this.send({ method: 'GET', signal }, { mayLogIn: false });
      if (reply.statusCode !== 200) return reply.body.dump();
      if (again) {
        for (const body of this.#standing.values()) await (await this.send({ body })).body.dump();
        for (const kind of kinds) await this.#write(JSON.stringify({ jsonrpc: '2.0', method: changeMethodOf(kind) }));
      }
      for await (const message of messagesIn(reply)) await this.#write(message);
    });
  }

  async end(signal: AbortSignal): Promise<void> {
    this.#ended.abort();
    const request = { method: 'DELETE', headers: { [SESSION_HEADER]: this.#id }, signal } as const;
    await this.#link.send(request, { mayLogIn: false }).then(
      ({ body }) => body.dump(),
      () => {},
    );
  }

  async #reopen(): Promise<void> {
    const { headers, body } = await this.#link.send({ body: this.#initialize });
    await body.dump();
    this.#id = String(headers[SESSION_HEADER] ?? this.#id);
  }
}
