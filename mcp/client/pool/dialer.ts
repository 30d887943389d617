// Opens sessions with one address or program, and remembers which strategy worked.
import { ALL_CLIENT_CAPABILITIES, isLegacy, type Call, type Client } from '../../protocol/call.ts';
import { isWindow } from '../../protocol/owner.ts';
import { Connection } from '../session/connection.ts';
import { UpstreamFailure } from '../failure.ts';
import { initialize, isConclusive, negotiate, type Greeting } from '../session/handshake.ts';
import { Roots, type RootsAsked } from '../session/roots.ts';
import type { Homes } from '../transport/stdio/homes.ts';
import { HttpTransport } from '../transport/http/streamable-http.ts';
import type { HttpEndpoint } from '../transport/http/exchange.ts';
import type { Program } from '../transport/stdio/process-group.ts';
import { Session, type SessionEvents } from '../session/session.ts';
import { SseTransport } from '../transport/http/sse.ts';
import { inProject } from '../transport/stdio/project.ts';
import { StdioTransport } from '../transport/stdio/stdio.ts';
import type { Receiver, Transport } from '../transport/transport.ts';

export type Address =
  | { transport: 'stdio'; program: Program; onOutput: (line: string) => void; homes?: Homes }
  /** `translator` stands in for an MCP server, where the endpoint speaks something else. */
  | {
      transport: 'http' | 'sse';
      endpoint: HttpEndpoint;
      translator?: (endpoint: HttpEndpoint, receiver: Receiver) => Transport;
    };

export interface DialOptions {
  address: Address;
  /** Whether one session serves every owner. */
  shared: boolean;
  /** How long the start and the handshake may take. */
  startupTimeoutMs?: number;
}

/** Whom a session is opened for. The common session has no owner. */
export interface Opening extends Pick<Call, 'owner' | 'roots' | 'folder'> {
  /** Set when the session is only for clients of this one's era. */
  client?: Client;
  home?: string;
}

interface DialStrategy {
  dial: (receiver: Receiver, opening: Opening) => Transport;
  /** Whether to try `server/discover` before `initialize`. */
  probe: boolean;
}

/** A program gets longer, because the first run of `npx` or `uvx` has packages to download. */
const STARTUP_MS = { stdio: 120_000, http: 30_000, sse: 30_000 };

const NOT_MCP = ['SessionExpired', 'BadReply', 'Timeout'];

function strategiesFor(address: Address): DialStrategy[] {
  if (address.transport === 'stdio') {
    const { homes, onOutput } = address;
    const dial: DialStrategy['dial'] = (receiver, { home, roots, folder }) => {
      const program = inProject(address.program, roots, folder);
      return new StdioTransport(homes && home ? homes.enter(program, home) : program, receiver, onOutput);
    };
    // Some legacy servers exit when they get the probe.
    return [true, false].map((probe) => ({ dial, probe }));
  }
  const { endpoint, translator } = address;
  if (translator) return [{ dial: (receiver) => translator(endpoint, receiver), probe: true }];
  const sse: DialStrategy = { dial: (receiver) => new SseTransport(endpoint, receiver), probe: false };
  const http: DialStrategy = { dial: (receiver) => new HttpTransport(endpoint, receiver), probe: true };
  return address.transport === 'sse' ? [sse] : [http, sse];
}

/** A legacy window's server learns what that client can really do, since its tools may have a way round what is missing. */
function greetingFor({ owner = '', client, roots }: Opening): Greeting {
  const { capabilities, info } =
    client && isLegacy(client) && isWindow(owner) ? client : { capabilities: ALL_CLIENT_CAPABILITIES, info: undefined };
  return { capabilities: roots ? { ...capabilities, roots: { listChanged: true } } : capabilities, info };
}

export class Dialer {
  /** The era of the last handshake that left the choice to the server. */
  era: 'modern' | 'legacy' | undefined;
  /** Whether a modern server also keeps legacy sessions. Undefined until that has been tried. */
  bothEras: boolean | undefined;
  /** Set once the server has shown that it asks for roots early, and so keeps them. */
  keepsRoots: RootsAsked | undefined;
  readonly #options: DialOptions;
  readonly #events: SessionEvents;
  readonly #connections = new Set<Connection>();
  #proven: DialStrategy | undefined;
  #closed = false;

  constructor(options: DialOptions, events: SessionEvents) {
    this.#options = options;
    this.#events = events;
  }

  /** Rejects only with an UpstreamFailure. */
  async open(opening: Opening): Promise<Session> {
    const wantsLegacy = opening.client && isLegacy(opening.client) && this.era === 'modern' && this.bothEras !== false;
    const legacy = wantsLegacy && (await this.#openLegacy(opening));
    if (legacy) return legacy;
    const session = await this.#openInAnyEra(opening);
    const era = session.connection.modern ? 'modern' : 'legacy';
    if (era !== this.era)
      this.bothEras = era === 'modern' && !session.isRelay && !this.#options.shared ? undefined : false;
    this.era = era;
    return session;
  }

  /** Finds out `bothEras`, with a session that is closed at once. */
  async tryLegacy(): Promise<void> {
    const session = await this.#openLegacy({}).catch(() => undefined);
    void session?.connection.close();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#connections].map((connection) => connection.close()));
  }

  /** A tool that asks in mid-call may have no way to do so in the modern era, so a legacy client gets a legacy session. */
  async #openLegacy(opening: Opening): Promise<Session | undefined> {
    const [{ dial }] = strategiesFor(this.#options.address) as [DialStrategy];
    const session = await this.#openBy({ dial, probe: false }, opening).catch((error: unknown) => {
      if (this.bothEras || isConclusive(error)) throw UpstreamFailure.whileConnecting(error);
    });
    // With no session the server cannot ask in the legacy era either, and the modern one serves the client better.
    this.bothEras = session?.stateful ?? false;
    if (this.bothEras) return session ?? undefined;
    await session?.connection.close();
    return undefined;
  }

  async #openInAnyEra(opening: Opening): Promise<Session> {
    const { address } = this.#options;
    let first: UpstreamFailure | undefined;
    for (const strategy of this.#proven ? [this.#proven] : strategiesFor(address)) {
      try {
        const session = await this.#openBy(strategy, opening);
        // An HTTP server can be replaced by a server of the other era at any time, but a program keeps its era.
        this.#proven = {
          ...strategy,
          probe: strategy.probe && (session.connection.modern || address.transport === 'http'),
        };
        return session;
      } catch (error) {
        first ??= UpstreamFailure.whileConnecting(error);
        this.#proven = undefined;
        if (isConclusive(error) || (first.reason === 'Timeout' && address.transport !== 'stdio')) break;
      }
    }
    if (!first || !NOT_MCP.includes(first.reason)) throw first;
    throw new UpstreamFailure('NotMcp', `no MCP server answers there: ${first.message}`, first);
  }

  async #openBy({ dial, probe }: DialStrategy, opening: Opening): Promise<Session> {
    if (this.#closed) throw new UpstreamFailure('Unreachable', 'the server was removed');
    const { address, shared, startupTimeoutMs: ms = STARTUP_MS[address.transport] } = this.#options;
    const connection = new Connection((receiver) => dial(receiver, opening), opening.owner);
    this.#connections.add(connection);
    void connection.ended.then(() => connection.close()).then(() => this.#connections.delete(connection));

    const silence = `the server did not answer the MCP handshake within ${ms / 1000}s; spec.startupTimeout gives it longer`;
    const giveUp = async (): Promise<void> =>
      connection.close(
        (await connection.transport.explainSilence?.(silence)) ?? new UpstreamFailure('Timeout', silence),
      );
    using _timer = setTimeout(() => void giveUp(), ms);
    try {
      // On a stream that all owners share, a question cannot be traced to a caller, so the server must ask none.
      const mute = { capabilities: { extensions: ALL_CLIENT_CAPABILITIES.extensions } };
      const greeting = shared && connection.transport.kind !== 'http' ? mute : greetingFor(opening);
      connection.roots = opening.roots && new Roots(opening.roots, this.keepsRoots === 'at its start');
      connection.onKeepsRoots = (asks) => (this.keepsRoots = asks);
      const session = new Session(connection, await (probe ? negotiate : initialize)(connection, greeting));
      // A relay that missed the probe was still starting. In a legacy session it could not resume a suspended call.
      if (probe && session.isRelay && !connection.modern)
        throw new UpstreamFailure('Unreachable', 'it is still starting');
      await session.follow(this.#events);
      return session;
    } catch (error) {
      await connection.close();
      throw error;
    }
  }
}
