// Opens sessions with one address or program, and remembers which strategy worked.
import { ALL_CLIENT_CAPABILITIES } from '../../protocol/call.ts';
import { Connection } from '../session/connection.ts';
import { UpstreamFailure } from '../failure.ts';
import { initialize, isConclusive, negotiate } from '../session/handshake.ts';
import type { Homes } from '../transport/stdio/homes.ts';
import { HttpTransport } from '../transport/http/streamable-http.ts';
import type { HttpEndpoint } from '../transport/http/exchange.ts';
import type { Program } from '../transport/stdio/process-group.ts';
import { Session, type SessionEvents } from '../session/session.ts';
import { SseTransport } from '../transport/http/sse.ts';
import { StdioTransport } from '../transport/stdio/stdio.ts';
import type { Receiver, Transport } from '../transport/transport.ts';

export type Address =
  | { transport: 'stdio'; program: Program; onOutput: (line: string) => void; homes?: Homes }
  | { transport: 'http' | 'sse'; endpoint: HttpEndpoint };

interface DialStrategy {
  dial: (receiver: Receiver, home: string | undefined) => Transport;
  /** Whether to try `server/discover` before `initialize`. */
  probe: boolean;
}

/** A program gets longer, because the first run of `npx` or `uvx` has packages to download. */
const HANDSHAKE_MS = { stdio: 60_000, http: 10_000, sse: 10_000 };

const NOT_MCP = ['SessionExpired', 'BadReply', 'Timeout'];

function strategiesFor(address: Address): DialStrategy[] {
  if (address.transport === 'stdio') {
    const { program, homes, onOutput } = address;
    const dial: DialStrategy['dial'] = (receiver, home) =>
      new StdioTransport(homes && home ? homes.enter(program, home) : program, receiver, onOutput);
    // Some legacy servers exit when they get the probe.
    return [true, false].map((probe) => ({ dial, probe }));
  }
  const sse: DialStrategy = { dial: (receiver) => new SseTransport(address.endpoint, receiver), probe: false };
  const http: DialStrategy = { dial: (receiver) => new HttpTransport(address.endpoint, receiver), probe: true };
  return address.transport === 'sse' ? [sse] : [http, sse];
}

export class Dialer {
  readonly #address: Address;
  readonly #shared: boolean;
  readonly #events: SessionEvents;
  readonly #connections = new Set<Connection>();
  #proven: DialStrategy | undefined;
  #closed = false;

  constructor(address: Address, shared: boolean, events: SessionEvents) {
    this.#address = address;
    this.#shared = shared;
    this.#events = events;
  }

  /** Rejects only with an UpstreamFailure. */
  async open(owner: string | undefined, home?: string): Promise<Session> {
    let first: UpstreamFailure | undefined;
    for (const strategy of this.#proven ? [this.#proven] : strategiesFor(this.#address)) {
      try {
        return await this.#openBy(strategy, owner, home);
      } catch (error) {
        first ??= UpstreamFailure.whileConnecting(error);
        this.#proven = undefined;
        if (isConclusive(error) || (first.reason === 'Timeout' && this.#address.transport !== 'stdio')) break;
      }
    }
    if (!first || !NOT_MCP.includes(first.reason)) throw first;
    throw new UpstreamFailure('NotMcp', `no MCP server answers there: ${first.message}`, first);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#connections].map((connection) => connection.close()));
  }

  async #openBy(strategy: DialStrategy, owner: string | undefined, home: string | undefined): Promise<Session> {
    if (this.#closed) throw new UpstreamFailure('Unreachable', 'the server was removed');
    const connection = new Connection((receiver) => strategy.dial(receiver, home), owner);
    this.#connections.add(connection);
    void connection.ended.then(() => connection.close()).then(() => this.#connections.delete(connection));

    const ms = HANDSHAKE_MS[this.#address.transport];
    const silent = new UpstreamFailure('Timeout', `the server did not answer the MCP handshake within ${ms / 1000}s`);
    using _timer = setTimeout(() => void connection.close(silent), ms);
    try {
      // On a stream that all owners share, a question cannot be traced to a caller, so the server must ask none.
      const capabilities = this.#shared && connection.transport.kind !== 'http' ? {} : ALL_CLIENT_CAPABILITIES;
      const handshake = strategy.probe ? negotiate : initialize;
      const session = new Session(connection, await handshake(connection, capabilities));
      // A relay that missed the probe was still starting. In a legacy session it could not resume a suspended call.
      if (strategy.probe && session.isRelay && !connection.modern)
        throw new UpstreamFailure('Unreachable', 'it is still starting');
      // An HTTP server can be replaced by a server of the other era at any time, but a program keeps its era.
      const probe = strategy.probe && (connection.modern || connection.transport.kind === 'http');
      this.#proven = { ...strategy, probe };
      await session.follow(this.#events);
      return session;
    } catch (error) {
      await connection.close();
      throw error;
    }
  }
}
