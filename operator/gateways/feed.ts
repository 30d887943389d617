// What one gateway replica reports, kept current from its state feed.
import type { Dispatcher } from 'undici';
import { originOf } from '../../net/addresses.ts';
import { backoffMs, pause } from '../../net/backoff.ts';
import { asError } from '../../kube/objects.ts';
import { jsonLines } from '../../net/lines.ts';
import { GATEWAY, STATE_HEARTBEAT_MS, type ServerState, type StateLine } from '../../routes/state.ts';

const MAX_RETRY_MS = 1000;
/** A silent replica counts as `unknown` for this long, and as `unreachable` after that. */
const GRACE_MS = 15_000;

export interface ServerReport {
  state: ServerState;
  catalogue?: string;
}

export interface FeedListeners {
  onServer(name: string, state?: ServerState): void;
  onTable(): void;
  /** The feed has connected or disconnected, or its grace period has run out. */
  onConnectionState(): void;
  /** Called once, when the grace period runs out. */
  onError(error: Error): void;
}

export class Feed {
  connectionState: 'unknown' | 'connected' | 'unreachable' = 'unknown';
  /** The digest of the route table that the replica has applied. */
  digest = '';
  readonly reports = new Map<string, ServerReport>();
  readonly #listeners: FeedListeners;
  readonly #stopped = new AbortController();
  #graceTimer?: NodeJS.Timeout;
  #lastError?: Error;

  constructor(listeners: FeedListeners) {
    this.#listeners = listeners;
  }

  async follow(address: string, credential: string, dispatcher: Dispatcher): Promise<void> {
    const { signal } = this.#stopped;
    const request = {
      origin: originOf(address, GATEWAY.internalPort),
      path: GATEWAY.statePath,
      method: 'GET' as const,
      headers: { authorization: `Bearer ${credential}` },
      headersTimeout: 3 * STATE_HEARTBEAT_MS,
      bodyTimeout: 3 * STATE_HEARTBEAT_MS,
      signal,
    };
    this.restartGracePeriod();
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        const { statusCode, body } = await dispatcher.request(request);
        if (statusCode !== 200) throw new Error(`It answered ${statusCode}: ${(await body.text()).slice(0, 200)}`);
        for await (const line of jsonLines<StateLine>(body)) this.#take(line);
      } catch (error) {
        this.#lastError = asError(error);
      }
      if (this.#disconnected()) failures = 0;
      await pause(backoffMs(failures, MAX_RETRY_MS), signal);
    }
  }

  restartGracePeriod(): void {
    if (this.connectionState === 'connected' || this.#stopped.signal.aborted) return;
    this.connectionState = 'unknown';
    clearTimeout(this.#graceTimer);
    this.#graceTimer = setTimeout(() => {
      this.#setConnectionState('unreachable');
      this.#listeners.onError(this.#lastError ?? new Error('It has no route table yet'));
    }, GRACE_MS);
  }

  stop(): void {
    this.#stopped.abort();
    clearTimeout(this.#graceTimer);
  }

  #setConnectionState(connectionState: Feed['connectionState']): void {
    clearTimeout(this.#graceTimer);
    this.connectionState = connectionState;
    this.#listeners.onConnectionState();
  }

  #disconnected(): boolean {
    this.reports.clear();
    if (this.connectionState !== 'connected') return false;
    this.#setConnectionState('unknown');
    this.restartGracePeriod();
    return true;
  }

  #take(line: StateLine): void {
    if (line.type === 'table') {
      this.digest = line.digest;
      if (this.connectionState === 'connected') this.#listeners.onTable();
      else this.#setConnectionState('connected');
    } else if (line.type === 'removed') {
      this.reports.delete(line.name);
      this.#listeners.onServer(line.name);
    } else {
      const { state } = line;
      const earlier = this.reports.get(state.name);
      const same = earlier?.state.catalogueDigest === state.catalogueDigest;
      this.reports.set(state.name, { state, catalogue: line.catalogue ?? (same ? earlier?.catalogue : undefined) });
      this.#listeners.onServer(state.name, state);
    }
  }
}
