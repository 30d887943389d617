// Keeps the sessions with one pod, URL or program: a common session, and one for each owner if the server keeps state.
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
  /** The limit includes the warm process. */
  maxProcesses?: number;
  idleTimeoutMs?: number;
}

export interface PoolEvents extends SessionEvents {
  /** The common session has opened, or could not be opened. */
  tried(failure: UpstreamFailure | undefined): void;
  /** An owner's own session is over, and its state with it. */
  ended(owner: string, reason: string): void;
}

/** A session of the pool, from the moment at which it starts to open. */
interface Member {
  owner: string | undefined;
  opening: Promise<Session>;
  session?: Session;
  home?: string;
  /** Why Cortex ended the session, if it did. */
  endedFor?: string;
}

/** At the limit, a process that has been idle this long is ended to make room for another owner. */
const LONG_IDLE_MS = 60_000;

export class SessionPool {
  readonly #options: Required<PoolOptions>;
  readonly #events: PoolEvents;
  readonly #dialer: Dialer;
  readonly #homes: Homes | undefined;
  /** Over stdio the common session is the warm process, which serves the catalogue until an owner claims it. */
  #common: Member | undefined;
  readonly #own = new Map<string, Member>();
  /** Every member whose process may still run, even while it is being ended, with the promise of its end. */
  readonly #living = new Map<Member, Promise<void>>();
  /** By owner. A process that keeps crashing is restarted with a backoff. */
  readonly #crashes = new Map<string, { count: number; notBefore: number }>();
  /** Why the last try to open a session failed. */
  #failure: UpstreamFailure | undefined;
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
    this.#homes = address.transport === 'stdio' ? address.homes : undefined;
    this.#sweeper = setInterval(() => this.#sweep(), Math.min(idleTimeoutMs / 4, 5000)).unref();
    this.#keepWarm();
  }

  get connected(): boolean {
    return [this.#common, ...this.#own.values()].some((member) => member?.session?.usable);
  }

  /** Whether each owner has a session of its own here. False until the first handshake shows it. */
  get separatesOwners(): boolean {
    const stateful = this.#own.size > 0 || this.#common?.session?.stateful === true;
    return stateful && !this.#options.shared;
  }

  get owners(): string[] {
    return [...this.#own.keys()];
  }

  /** The session that is open for this owner now, if any. */
  current(owner: string | undefined): Session | undefined {
    const separate = owner !== undefined && this.separatesOwners;
    const session = (separate ? this.#own.get(owner) : this.#common)?.session;
    return session?.usable ? session : undefined;
  }

  async acquire(owner: string | undefined, uid?: string): Promise<Session> {
    if (owner === undefined || this.#options.shared) return this.#commonMember().opening;
    const own = this.#ownMember(owner);
    if (own) return own.opening;
    if (this.#options.address.transport === 'stdio') return this.#claim(owner, uid);
    const common = await this.#commonMember().opening;
    if (!common.stateful) return common;
    const member = this.#ownMember(owner) ?? this.#open(owner);
    this.#own.set(owner, member);
    return member.opening;
  }

  /** Ends the session of an owner that was deleted, so that a later owner of the same name starts afresh. */
  release(owner: string): void {
    const member = this.#own.get(owner);
    this.#crashes.delete(owner);
    if (member) this.#end(member, 'its owner was deleted');
    this.#homes?.release(owner, Promise.resolve(member && this.#living.get(member)));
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

  #ownMember(owner: string): Member | undefined {
    const member = this.#own.get(owner);
    return member?.session?.usable === false ? undefined : member;
  }

  get #full(): boolean {
    return this.#own.size >= this.#options.maxProcesses;
  }

  /** Returns the common member if it is open or opening, and undefined if there is room to open one. Otherwise throws. */
  #warmMember(): Member | undefined {
    if (this.#common && this.#common.session?.usable !== false) return this.#common;
    if (this.#retired) throw new UpstreamFailure('Unreachable', 'the server is being replaced', { unexecuted: true });
    // An address costs little to try again, so it is tried for each call. A program waits out its backoff.
    if (this.#failure && this.#retry && this.#options.address.transport === 'stdio') throw this.#failure;
    this.#common = undefined;
    if (!this.#full) return undefined;
    const message = `all ${this.#options.maxProcesses} of its processes are in use by other callers; try again later, or raise spec.processes.max`;
    throw new UpstreamFailure('AtCapacity', message);
  }

  #commonMember(): Member {
    return this.#warmMember() ?? (this.#common = this.#open(undefined));
  }

  async #claim(owner: string, uid: string | undefined): Promise<Session> {
    const wait = (this.#crashes.get(owner)?.notBefore ?? 0) - Date.now();
    if (wait > 0) await sleep(wait);
    const own = this.#ownMember(owner);
    if (own) return own.opening;
    this.#own.delete(owner);
    const [idlest] = this.#full ? this.#idleMembers(LONG_IDLE_MS) : [];
    if (idlest) this.#end(idlest, 'it was idle, and another caller needed its place');
    const member = this.#memberFor(owner, uid);
    this.#own.set(owner, member);
    const session = await member.opening;
    session.connection.owner = owner;
    session.lastUsed = Date.now();
    this.#keepWarm();
    return session;
  }

  /** Gives the owner the warm process, unless the owner already has another home folder, where a new one must start. */
  #memberFor(owner: string, uid: string | undefined): Member {
    const warm = this.#warmMember();
    const home = this.#homes?.of(owner, uid);
    if (warm && warm.home === home) {
      this.#common = undefined;
      warm.owner = owner;
      return warm;
    }
    if (warm && this.#own.size + 1 >= this.#options.maxProcesses) this.#end(warm, 'its place was needed');
    return this.#open(owner, home);
  }

  /** The owners' members that have been idle for this long, longest idle first. */
  #idleMembers(forMs: number): Member[] {
    const idleMs = ({ session }: Member): number => (session?.active === 0 ? Date.now() - session.lastUsed : -1);
    return [...this.#own.values()].filter((member) => idleMs(member) >= forMs).sort((a, b) => idleMs(b) - idleMs(a));
  }

  #sweep(): void {
    for (const [owner, { notBefore }] of this.#crashes)
      if (Date.now() - notBefore > LONG_IDLE_MS) this.#crashes.delete(owner);
    for (const member of this.#idleMembers(this.#options.idleTimeoutMs))
      this.#end(member, 'it reached its idle timeout');
  }

  #end(member: Member, reason: string): void {
    member.endedFor = reason;
    this.#detach(member);
    member.opening.then((session) => session.retire()).catch(() => {});
  }

  #keepWarm(): void {
    if (!this.#retired && !this.#retry && !this.#full) this.#common ??= this.#open(undefined);
  }

  #open(owner: string | undefined, home?: string): Member {
    const { promise: opening, resolve } = Promise.withResolvers<Session>();
    const member: Member = { owner, home, opening };
    resolve(this.#dial(member));
    this.#living.set(member, this.#watch(member));
    return member;
  }

  async #dial(member: Member): Promise<Session> {
    const { owner } = member;
    member.home ??= this.#homes?.spare();
    // A process that is being ended still holds its memory, so at the limit a new process waits for it.
    const ending = [...this.#living].filter(([{ session, endedFor }]) => endedFor ?? session?.usable === false);
    await Promise.all(this.#living.size < this.#options.maxProcesses ? [] : ending.map(([, ended]) => ended));
    return this.#dialer.open(owner, member.home);
  }

  async #watch(member: Member): Promise<void> {
    try {
      const session = (member.session = await member.opening);
      const openedAt = Date.now();
      this.#failure = undefined;
      if (member === this.#common) this.#events.tried(undefined);
      this.#onEnded(member, await session.connection.ended, openedAt);
      await session.connection.close();
    } catch (error) {
      this.#detach(member);
      this.#failure = UpstreamFailure.whileConnecting(error);
      this.#retryAfter(++this.#failures);
      if (!this.#retired) this.#events.tried(this.#failure);
    }
    this.#living.delete(member);
  }

  #onEnded(member: Member, failure: UpstreamFailure, openedAt: number): void {
    const wasCommon = member === this.#common;
    this.#detach(member);
    if (this.#retired) return;
    if (wasCommon) this.#retryAfter((this.#failures = failuresAfter(this.#failures, openedAt)));
    if (wasCommon && this.#failures > 1) this.#failure = UpstreamFailure.whileConnecting(failure);
    if (member.owner === undefined) return;
    if (failure.reason === 'ProcessExited') {
      const count = failuresAfter(this.#crashes.get(member.owner)?.count ?? 0, openedAt);
      this.#crashes.set(member.owner, { count, notBefore: Date.now() + (count > 1 ? backoffMs(count - 1) : 0) });
    }
    this.#events.ended(member.owner, member.endedFor ?? failure.message);
    this.#keepWarm();
  }

  #detach(member: Member): void {
    if (member === this.#common) this.#common = undefined;
    if (member.owner !== undefined && this.#own.get(member.owner) === member) this.#own.delete(member.owner);
  }

  #retryAfter(failures: number): void {
    clearTimeout(this.#retry);
    if (this.#retired) return;
    const longestMs = this.#options.address.transport === 'stdio' ? 30_000 : 5000;
    const delay = backoffMs(failures, longestMs);
    this.#retry = setTimeout(() => {
      this.#retry = undefined;
      this.#keepWarm();
    }, delay);
  }
}
