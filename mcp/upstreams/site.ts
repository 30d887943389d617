// The sessions with one pod, URL or program: a common one, and one for each workspace where the server keeps state.
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '../limits.ts';
import { backoffMs, failuresAfter } from './backoff.ts';
import { Dialer, type Address } from './dialer.ts';
import { UpstreamFailure } from './failure.ts';
import type { Session, SessionEvents } from './session.ts';

export interface SiteOptions {
  address: Address;
  isolation: 'shared' | 'workspace';
  /** Counts the warm process too. */
  maxProcesses?: number;
  idleTimeoutMs?: number;
}

export interface SiteEvents extends SessionEvents {
  /** The common session has opened, or could not be opened. */
  tried(failure: UpstreamFailure | undefined): void;
  /** A workspace's own session is over, and its state with it. */
  ended(workspace: string): void;
}

interface Slot {
  owner: string | undefined;
  opening: Promise<Session>;
  session?: Session;
}

/** At the cap, a process that has been idle this long gives way. */
const LONG_IDLE_MS = 60_000;

export class Site {
  /** Why the last try to open the common session failed. */
  failure: UpstreamFailure | undefined;
  readonly #options: Required<SiteOptions>;
  readonly #events: SiteEvents;
  readonly #dialer: Dialer;
  /** Over stdio it is the warm process: it serves the catalogue until a workspace claims it. */
  #common: Slot | undefined;
  readonly #own = new Map<string, Slot>();
  /** Every slot whose process may still run, those being ended included. */
  readonly #living = new Set<Slot>();
  readonly #crashes = new Map<string, { count: number; notBefore: number }>();
  #failures = 0;
  #retry: NodeJS.Timeout | undefined;
  readonly #sweeper: NodeJS.Timeout;
  #retired = false;

  constructor(
    { address, isolation, maxProcesses = Infinity, idleTimeoutMs = LIMITS.idleSessionMs }: SiteOptions,
    events: SiteEvents,
  ) {
    this.#options = { address, isolation, maxProcesses, idleTimeoutMs };
    this.#events = events;
    this.#dialer = new Dialer(address, isolation === 'shared', events);
    this.#sweeper = setInterval(() => this.#endIdle(), Math.min(idleTimeoutMs / 4, 5000)).unref();
    this.#keepWarm();
  }

  get connected(): boolean {
    return [this.#common, ...this.#own.values()].some((slot) => slot?.session?.usable);
  }

  /** Whether each workspace has a session of its own here. Unknown, and so false, until the first handshake. */
  get separates(): boolean {
    const stateful = this.#own.size > 0 || this.#common?.session?.connection.transport.stateful === true;
    return stateful && this.#options.isolation === 'workspace';
  }

  get workspaces(): string[] {
    return [...this.#own.keys()];
  }

  /** The session that is open for this workspace now, if one is. */
  current(workspace: string | undefined): Session | undefined {
    const separate = workspace !== undefined && this.separates;
    const session = (separate ? this.#own.get(workspace) : this.#common)?.session;
    return session?.usable ? session : undefined;
  }

  async acquire(workspace: string | undefined): Promise<Session> {
    if (workspace === undefined || this.#options.isolation === 'shared') return this.#commonSlot().opening;
    const own = this.#ownSlot(workspace);
    if (own) return own.opening;
    if (this.#options.address.transport === 'stdio') return this.#claim(workspace);
    const common = await this.#commonSlot().opening;
    if (!common.connection.transport.stateful) return common;
    const slot = this.#ownSlot(workspace) ?? this.#open(workspace);
    this.#own.set(workspace, slot);
    return slot.opening;
  }

  /** Opens nothing more, and lets running calls end. */
  async retire(): Promise<void> {
    this.#stop();
    const sessions = [...this.#living].flatMap(({ session }) => session ?? []);
    for (const session of sessions) session.retire();
    await Promise.all(sessions.map(({ connection }) => connection.ended));
    await this.#dialer.close();
  }

  close(): Promise<void> {
    this.#stop();
    return this.#dialer.close();
  }

  #stop(): void {
    this.#retired = true;
    clearTimeout(this.#retry);
    clearInterval(this.#sweeper);
  }

  #ownSlot(workspace: string): Slot | undefined {
    const slot = this.#own.get(workspace);
    return slot?.session?.usable === false ? undefined : slot;
  }

  #commonSlot(): Slot {
    if (this.#common && this.#common.session?.usable !== false) return this.#common;
    if (this.#retired) throw new UpstreamFailure('Unreachable', 'the server is being replaced', { unexecuted: true });
    // An address costs little to try again, so it is tried for each call. A program waits out its backoff.
    if (this.failure && this.#retry && this.#options.address.transport === 'stdio') throw this.failure;
    this.#common = undefined;
    if (this.#own.size >= this.#options.maxProcesses) throw this.#atCapacity();
    return (this.#common = this.#open(undefined));
  }

  async #claim(workspace: string): Promise<Session> {
    const wait = (this.#crashes.get(workspace)?.notBefore ?? 0) - Date.now();
    if (wait > 0) await sleep(wait);
    const own = this.#ownSlot(workspace);
    if (own) return own.opening;
    this.#own.delete(workspace);
    if (this.#own.size >= this.#options.maxProcesses) this.#endLongestIdle();
    const slot = this.#commonSlot();
    this.#common = undefined;
    slot.owner = workspace;
    this.#own.set(workspace, slot);
    const session = await slot.opening;
    session.connection.owner = workspace;
    session.lastUsed = Date.now();
    this.#keepWarm();
    return session;
  }

  #atCapacity(): UpstreamFailure {
    const message = `all ${this.#options.maxProcesses} of its processes are in use by other workspaces; try again later, or raise spec.processes.max`;
    return new UpstreamFailure('AtCapacity', message);
  }

  #idleSessions(forMs: number): [string, Session][] {
    return [...this.#own].flatMap(([workspace, { session }]): [string, Session][] =>
      session?.active === 0 && Date.now() - session.lastUsed >= forMs ? [[workspace, session]] : [],
    );
  }

  #endLongestIdle(): void {
    const [longest] = this.#idleSessions(LONG_IDLE_MS).sort(([, a], [, b]) => a.lastUsed - b.lastUsed);
    if (!longest) return;
    this.#own.delete(longest[0]);
    longest[1].retire();
  }

  #endIdle(): void {
    for (const [, session] of this.#idleSessions(this.#options.idleTimeoutMs)) session.retire();
  }

  #keepWarm(): void {
    if (this.#retired || this.#retry || this.#common || this.#own.size >= this.#options.maxProcesses) return;
    this.#common = this.#open(undefined);
  }

  #open(owner: string | undefined): Slot {
    const others = [...this.#living];
    const slot: Slot = { owner, opening: this.#room(others).then(() => this.#dialer.open(owner)) };
    this.#living.add(slot);
    void this.#live(slot);
    return slot;
  }

  /** A process that is being ended still holds its memory. */
  async #room(others: Slot[]): Promise<void> {
    if (others.length < this.#options.maxProcesses) return;
    const ending = others.flatMap(({ session }) => (session && !session.usable ? session.connection : []));
    await Promise.all(ending.map((connection) => connection.ended.then(() => connection.close())));
  }

  async #live(slot: Slot): Promise<void> {
    try {
      const session = (slot.session = await slot.opening);
      const openedAt = Date.now();
      this.failure = undefined;
      if (slot === this.#common) this.#events.tried(undefined);
      this.#lost(slot, await session.connection.ended, openedAt);
      await session.connection.close();
    } catch (error) {
      this.#vacate(slot);
      this.failure = UpstreamFailure.whileConnecting(error);
      this.#retryAfter(++this.#failures);
      if (!this.#retired) this.#events.tried(this.failure);
    }
    this.#living.delete(slot);
  }

  #lost(slot: Slot, failure: UpstreamFailure, openedAt: number): void {
    const wasCommon = slot === this.#common;
    this.#vacate(slot);
    if (this.#retired) return;
    if (wasCommon) this.#retryAfter((this.#failures = failuresAfter(this.#failures, openedAt)));
    if (wasCommon && this.#failures > 1) this.failure = UpstreamFailure.whileConnecting(failure);
    if (slot.owner === undefined) return;
    if (failure.reason === 'ProcessExited') {
      const count = failuresAfter(this.#crashes.get(slot.owner)?.count ?? 0, openedAt);
      this.#crashes.set(slot.owner, { count, notBefore: count > 1 ? Date.now() + backoffMs(count - 1) : 0 });
    }
    this.#events.ended(slot.owner);
    this.#keepWarm();
  }

  #vacate(slot: Slot): void {
    if (slot === this.#common) this.#common = undefined;
    if (slot.owner !== undefined && this.#own.get(slot.owner) === slot) this.#own.delete(slot.owner);
  }

  #retryAfter(failures: number): void {
    clearTimeout(this.#retry);
    if (this.#retired) return;
    const longestMs = this.#options.address.transport === 'stdio' ? 30_000 : 5000;
    this.#retry = setTimeout(
      () => {
        this.#retry = undefined;
        this.#keepWarm();
      },
      backoffMs(failures, longestMs),
    );
  }
}
