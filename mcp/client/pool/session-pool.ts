// The sessions with one pod, URL or program: a common one, and one for each owner where the server keeps state.
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '../../protocol/limits.ts';
import { backoffMs, failuresAfter } from '../../../net/backoff.ts';
import { Dialer, type Address } from './dialer.ts';
import { UpstreamFailure } from '../failure.ts';
import type { Homes } from '../transport/stdio/homes.ts';
import type { Session, SessionEvents } from '../session/session.ts';

export interface PoolOptions {
  address: Address;
  /** Whether one session serves every owner. */
  shared: boolean;
  /** Counts the warm process too. */
  maxProcesses?: number;
  idleTimeoutMs?: number;
}

export interface PoolEvents extends SessionEvents {
  /** The common session has opened, or could not be opened. */
  tried(failure: UpstreamFailure | undefined): void;
  /** An owner's own session is over, and its state with it. */
  ended(owner: string, reason: string): void;
}

interface Slot {
  owner: string | undefined;
  opening: Promise<Session>;
  session?: Session;
  home?: string;
  /** Set when Cortex ends the session, to say why. */
  endedFor?: string;
}

/** At the cap, a process that has been idle this long gives way. */
const LONG_IDLE_MS = 60_000;

export class SessionPool {
  /** Why the last try to open the common session failed. */
  failure: UpstreamFailure | undefined;
  readonly #options: Required<PoolOptions>;
  readonly #events: PoolEvents;
  readonly #dialer: Dialer;
  /** Over stdio it is the warm process: it serves the catalogue until an owner claims it. */
  #common: Slot | undefined;
  readonly #own = new Map<string, Slot>();
  /** Every slot whose process may still run, those being ended included, with the promise of its end. */
  readonly #living = new Map<Slot, Promise<void>>();
  readonly #crashes = new Map<string, { count: number; notBefore: number }>();
  #failures = 0;
  #retry: NodeJS.Timeout | undefined;
  readonly #sweeper: NodeJS.Timeout;
  #retired = false;

  constructor(
    { address, shared, maxProcesses = Infinity, idleTimeoutMs = LIMITS.idleSessionMs }: PoolOptions,
    events: PoolEvents,
  ) {
    this.#options = { address, shared, maxProcesses, idleTimeoutMs };
    this.#events = events;
    this.#dialer = new Dialer(address, shared, events);
    this.#sweeper = setInterval(() => this.#endIdle(), Math.min(idleTimeoutMs / 4, 5000)).unref();
    this.#keepWarm();
  }

  get connected(): boolean {
    return [this.#common, ...this.#own.values()].some((slot) => slot?.session?.usable);
  }

  /** Whether each owner has a session of its own here. Unknown, and so false, until the first handshake. */
  get separates(): boolean {
    const stateful = this.#own.size > 0 || this.#common?.session?.connection.transport.stateful === true;
    return stateful && !this.#options.shared;
  }

  get owners(): string[] {
    return [...this.#own.keys()];
  }

  /** The session that is open for this owner now, if one is. */
  current(owner: string | undefined): Session | undefined {
    const separate = owner !== undefined && this.separates;
    const session = (separate ? this.#own.get(owner) : this.#common)?.session;
    return session?.usable ? session : undefined;
  }

  async acquire(owner: string | undefined, uid?: string): Promise<Session> {
    if (owner === undefined || this.#options.shared) return this.#commonSlot().opening;
    const own = this.#ownSlot(owner);
    if (own) return own.opening;
    if (this.#options.address.transport === 'stdio') return this.#claim(owner, uid);
    const common = await this.#commonSlot().opening;
    if (!common.connection.transport.stateful) return common;
    const slot = this.#ownSlot(owner) ?? this.#open(owner);
    this.#own.set(owner, slot);
    return slot.opening;
  }

  /** Ends the session of an owner that was deleted, so that a later one of the same name starts afresh. */
  release(owner: string): void {
    const slot = this.#own.get(owner);
    this.#crashes.delete(owner);
    if (slot) this.#end(slot, 'its owner was deleted');
    this.#homes?.release(owner, Promise.resolve(slot && this.#living.get(slot)));
  }

  /** Opens nothing more, and lets running calls end. */
  async retire(): Promise<void> {
    this.#stop();
    const sessions = [...this.#living.keys()].flatMap(({ session }) => session ?? []);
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

  #ownSlot(owner: string): Slot | undefined {
    const slot = this.#own.get(owner);
    return slot?.session?.usable === false ? undefined : slot;
  }

  get #homes(): Homes | undefined {
    const { address } = this.#options;
    return address.transport === 'stdio' ? address.homes : undefined;
  }

  /** The common slot if it is open or opening. With none, this throws unless another can be opened. */
  #warmSlot(): Slot | undefined {
    if (this.#common && this.#common.session?.usable !== false) return this.#common;
    if (this.#retired) throw new UpstreamFailure('Unreachable', 'the server is being replaced', { unexecuted: true });
    // An address costs little to try again, so it is tried for each call. A program waits out its backoff.
    if (this.failure && this.#retry && this.#options.address.transport === 'stdio') throw this.failure;
    this.#common = undefined;
    if (this.#own.size >= this.#options.maxProcesses) throw this.#atCapacity();
    return undefined;
  }

  #commonSlot(): Slot {
    return this.#warmSlot() ?? (this.#common = this.#open(undefined));
  }

  async #claim(owner: string, uid: string | undefined): Promise<Session> {
    const wait = (this.#crashes.get(owner)?.notBefore ?? 0) - Date.now();
    if (wait > 0) await sleep(wait);
    const own = this.#ownSlot(owner);
    if (own) return own.opening;
    this.#own.delete(owner);
    if (this.#own.size >= this.#options.maxProcesses) this.#endLongestIdle();
    const slot = this.#slotFor(owner, uid);
    this.#own.set(owner, slot);
    const session = await slot.opening;
    session.connection.owner = owner;
    session.lastUsed = Date.now();
    this.#keepWarm();
    return session;
  }

  /** The warm process, unless the owner has a home from an earlier process, which needs one started there. */
  #slotFor(owner: string, uid: string | undefined): Slot {
    const warm = this.#warmSlot();
    const home = this.#homes?.of(owner, uid);
    if (warm && warm.home === home) {
      this.#common = undefined;
      warm.owner = owner;
      return warm;
    }
    if (warm && this.#own.size + 1 >= this.#options.maxProcesses) this.#end(warm, 'its place was needed');
    return this.#open(owner, home);
  }

  #atCapacity(): UpstreamFailure {
    const message = `all ${this.#options.maxProcesses} of its processes are in use by other callers; try again later, or raise spec.processes.max`;
    return new UpstreamFailure('AtCapacity', message);
  }

  /** Longest idle first. */
  #idleSlots(forMs: number): Slot[] {
    const idleMs = ({ session }: Slot): number => (session?.active === 0 ? Date.now() - session.lastUsed : -1);
    return [...this.#own.values()].filter((slot) => idleMs(slot) >= forMs).sort((a, b) => idleMs(b) - idleMs(a));
  }

  #endLongestIdle(): void {
    const [longest] = this.#idleSlots(LONG_IDLE_MS);
    if (longest) this.#end(longest, 'it was idle, and another caller needed its place');
  }

  #endIdle(): void {
    for (const slot of this.#idleSlots(this.#options.idleTimeoutMs)) this.#end(slot, 'it reached its idle timeout');
  }

  #end(slot: Slot, reason: string): void {
    slot.endedFor = reason;
    this.#vacate(slot);
    slot.opening.then((session) => session.retire()).catch(() => {});
  }

  #keepWarm(): void {
    if (this.#retired || this.#retry || this.#common || this.#own.size >= this.#options.maxProcesses) return;
    this.#common = this.#open(undefined);
  }

  #open(owner: string | undefined, home?: string): Slot {
    const { promise: opening, resolve } = Promise.withResolvers<Session>();
    const slot: Slot = { owner, home, opening };
    resolve(this.#dial(slot));
    this.#living.set(slot, this.#live(slot));
    return slot;
  }

  async #dial(slot: Slot): Promise<Session> {
    const { owner } = slot;
    slot.home ??= this.#homes?.spare();
    // A process that is being ended still holds its memory.
    const ending = [...this.#living].filter(([{ session, endedFor }]) => endedFor ?? session?.usable === false);
    await Promise.all(this.#living.size < this.#options.maxProcesses ? [] : ending.map(([, ended]) => ended));
    return this.#dialer.open(owner, slot.home);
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
    this.#events.ended(slot.owner, slot.endedFor ?? failure.message);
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
