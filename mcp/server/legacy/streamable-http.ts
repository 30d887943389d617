// The legacy form of Streamable HTTP: sessions named by a header, a GET stream, and DELETE.
import { LRUCache } from 'lru-cache';
import type { Part } from '../../../json/parts.ts';
import { CODE, Refusal, quoted } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { LEGACY_VERSIONS } from '../../protocol/versions.ts';
import type { RequestContext } from '../caller.ts';
import type { ClientMessage } from '../parse.ts';
import { VERSION_HEADER } from '../modern/envelope.ts';
import { serveLegacy, type LegacyContext } from './handler.ts';
import { LegacySession } from './session.ts';
import { clientOf, mintSessionId, nonceOf, readSessionId } from './ids.ts';

export const SESSION_HEADER = 'mcp-session-id';

export class StreamableHandler {
  readonly #key: () => string;
  /** Sessions that fell out of the cache while in use. */
  readonly #evicted = new Map<string, WeakRef<LegacySession>>();
  readonly #forget = new FinalizationRegistry<string>((id) => this.#evicted.delete(id));
  readonly #sessions = new LRUCache<string, LegacySession>({
    maxSize: LIMITS.rememberedSessions,
    sizeCalculation: () => 1,
    dispose: (session, id) => {
      if (session.idle) return;
      this.#evicted.set(id, new WeakRef(session));
      this.#forget.register(session, id);
    },
  });

  constructor(key: () => string) {
    this.#key = key;
  }

  async post(context: RequestContext, message: ClientMessage | ClientMessage[]): Promise<void> {
    const { caller, writer } = context;
    if (Array.isArray(message)) return this.#batch({ ...context, session: this.#sessionOf(context) }, message);
    const opening = message.type === 'request' && message.method === 'initialize';
    const session = opening ? new LegacySession(caller.identity, clientOf(message.params)) : this.#sessionOf(context);
    if (opening) writer.headers[SESSION_HEADER] = mintSessionId(this.#key(), caller.identity, session.client);
    writer.finish(await serveLegacy({ ...context, session }, message), message.type === 'request' ? 200 : 202);
  }

  get(context: RequestContext): void {
    const { caller, writer, headers } = context;
    if (!headers[SESSION_HEADER]) throw sessionless('GET');
    const session = this.#sessionOf(context);
    if (!writer.canStream) throw new Refusal(406, CODE.invalidRequest, 'A GET must accept text/event-stream');
    context.inFlight.keepOpen(writer, () => writer.finish());
    writer.stream();
    session.attach(caller, writer);
  }

  async delete(context: RequestContext): Promise<void> {
    if (!context.headers[SESSION_HEADER]) throw sessionless('DELETE');
    this.#sessionOf(context).end(context.caller);
    await context.broadcast();
    context.writer.finish(undefined, 204);
  }

  async #batch(context: LegacyContext, messages: ClientMessage[]): Promise<void> {
    if (context.session.client.version !== '2025-03-26') {
      throw new Refusal(400, CODE.invalidRequest, 'Only revision 2025-03-26 has batches; send one message at a time');
    }
    const replies = await Promise.all(messages.map((message) => serveLegacy(context, message)));
    const parts = replies.flatMap((reply): Part[] => (reply ? [',', ...reply] : [])).slice(1);
    if (parts.length > 0) context.writer.finish(['[', ...parts, ']']);
    else context.writer.finish(undefined, 202);
  }

  #sessionOf({ headers, caller }: RequestContext): LegacySession {
    const [id, version] = [headers[SESSION_HEADER], headers[VERSION_HEADER]];
    if (typeof id !== 'string') {
      const advice = 'send initialize first, or POST one message with no handshake to /sse';
      throw new Refusal(400, CODE.noSession, `The ${SESSION_HEADER} header is missing: ${advice}`);
    }
    if (version !== undefined && !LEGACY_VERSIONS.includes(version as string)) {
      throw new Refusal(400, CODE.invalidRequest, `A session cannot speak protocol version ${quoted(String(version))}`);
    }
    const session = this.#sessions.get(id) ?? this.#revive(id, caller.identity);
    if (session?.identity === caller.identity && !session.ended) return session;
    throw new Refusal(404, CODE.noSession, 'Session not found: send initialize again');
  }

  #revive(id: string, identity: string): LegacySession | undefined {
    const client = readSessionId(this.#key(), identity, id);
    const session = client && (this.#evicted.get(id)?.deref() ?? new LegacySession(identity, client, nonceOf(id)));
    if (session) this.#sessions.set(id, session);
    return session;
  }
}

const sessionless = (method: string): Refusal =>
  new Refusal(405, CODE.invalidRequest, `This is an MCP endpoint: ${method} needs a session, so POST to it`, {
    allow: 'POST',
  });
