// Keeps the sessions with one pod, URL or program: a common session, and one for each owner if the server keeps state.
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '../../protocol/limits.ts';
import { backoffMs, failuresAfter } from '../../../net/backoff.ts';
import { isLegacy, type Call } from '../../protocol/call.ts';
import { baseOf, groupOf, isWindow, isWithin, legacyKey } from '../../protocol/owner.ts';
import { Dialer, type DialOptions, type Opening } from './dialer.ts';
import { Capacity, LONG_IDLE_MS, outOfMemory, type CapacityOptions } from './capacity.ts';
import { Members, type Member } from './members.ts';
import { MemoryAdmission, type MemoryGauge } from './memory-admission.ts';
import { UpstreamFailure } from '../failure.ts';
import type { Homes } from '../transport/stdio/homes.ts';
import type { Session, SessionEvents } from '../session/session.ts';

export interface PoolOptions extends DialOptions, CapacityOptions {
  idleTimeoutMs?: number;
  /** With true, an owner's one process serves its clients of both eras. */
  onePerOwner?: boolean;
  /** With this, a process is started only if it is likely to fit. */
  memory?: MemoryGauge;
}

/** What a pool reads of a call to choose its session. */
export type Claim = Pick<Call, 'owner' | 'ownerUid' | 'client' | 'roots' | 'folder' | 'cancellation'>;

export interface PoolEvents extends SessionEvents {
  /** The common session has opened, or could not be opened. */
  tried(failure: UpstreamFailure | undefined): void;
  /** An owner's own session is over, and its state with it. */
  ended(owner: string, reason: string): void;
  /** Whether this owner is a window that is known to be open. */
  isOpen: (owner: string) => boolean;
}

function openingFor(key: string, { owner = '', client, roots, folder }: Claim): Opening & { owner: string } {
  const particular = key !== owner || (isWindow(owner) && (isLegacy(client) || (roots ?? folder) !== undefined));
  return particular ? { owner, client, roots, folder } : { owner };
}

export class SessionPool {
  readonly #options: PoolOptions;
  readonly #idleTimeoutMs: number;
  readonly #events: PoolEvents;
  readonly #dialer: Dialer;
  readonly #homes: Homes | undefined;
  readonly #memory: MemoryAdmission | undefined;
  readonly #members = new Members();
  readonly #capacity: Capacity;
  /** By owner. A process that keeps crashing is restarted with a backoff. */
  readonly #crashes = new Map<string, { count: number; notBefore: number }>();
  /** Why the last try to open a session failed. */
  #failure: UpstreamFailure | undefined;
  #failures = 0;
  #retry: NodeJS.Timeout | undefined;
  readonly #sweeper: NodeJS.Timeout;
  /** Whether the common session keeps state, which shows that each owner needs a session of its own. */
  #stateful = false;
  #retired = false;

  constructor(options: PoolOptions, events: PoolEvents) {
    const { address, idleTimeoutMs = LIMITS.idleSessionMs } = options;
    this.#options = options;
    this.#idleTimeoutMs = idleTimeoutMs;
    this.#events = events;
    this.#dialer = new Dialer(options, events);
    this.#homes = address.transport === 'stdio' ? address.homes : undefined;
    const onSample = (critical: boolean): void => (critical ? this.#capacity.shed() : this.#keepWarm());
    this.#memory = options.memory && new MemoryAdmission(options.memory, onSample);
    this.#capacity = new Capacity(this.#members, options, this.#memory, events.isOpen);
    this.#sweeper = setInterval(() => this.#sweep(), Math.min(idleTimeoutMs / 4, 5000)).unref();
    this.#keepWarm();
  }

  get connected(): boolean {
    return [this.#members.common, ...this.#members.own.values()].some((member) => member?.session?.usable);
  }

  /** Whether an owner's clients of this era have state here that no other replica has. False until a handshake shows it. */
  keepsState(legacy: boolean): boolean {
    if (this.#members.common?.session?.legacyTasks) return true;
    return !this.#options.shared && (this.#stateful || (legacy && this.#dialer.bothEras === true));
  }

  get keepsRoots(): boolean {
    return this.#dialer.keepsRoots !== undefined;
  }

  get owners(): string[] {
    return [...new Set(this.#members.own.values().flatMap(({ owner }) => (owner === undefined ? [] : [owner])))];
  }

  /** The session that is open for this call now, if any. With no call, it is the common session. */
  current(claim?: Claim): Session | undefined {
    const key = claim && this.#keyOf(claim);
    const session = (key === undefined ? this.#members.common : this.#members.own.get(key))?.session;
    return session?.usable ? session : undefined;
  }

  /** The open session that shows this owner's lists, in either era. */
  sessionOf(owner: string): Session | undefined {
    const members = [this.#members.own.get(owner), this.#members.own.get(legacyKey(owner)), this.#members.common];
    return members.find((member) => member?.session?.usable)?.session;
  }

  async acquire(claim?: Claim): Promise<Session> {
    if (!this.#dialer.era) await this.#commonMember().opening;
    const key = claim && this.#keyOf(claim);
    const member = !claim || key === undefined ? this.#commonMember() : await this.#ownMember(key, claim);
    const session = await member.opening;
    // The handshake may have shown that the server is not of the kind that the key was chosen for.
    if (!claim || key === this.#keyOf(claim)) return session;
    if (key !== undefined && member.key === key) this.#members.end(member, 'the server has no use for it');
    return this.acquire(claim);
  }

  /** Ends the sessions of an owner and of all within it. The homes go only with a whole group. */
  release(owner: string): void {
    const members = [...this.#members.own.values()].filter((member) => isWithin(member.owner, owner));
    this.#crashes.delete(owner);
    for (const member of members)
      this.#members.end(member, isWindow(owner) ? 'its client has left' : 'its owner is gone');
    if (owner === groupOf(owner))
      this.#homes?.release(owner, Promise.all(members.flatMap((one) => this.#members.living.get(one) ?? [])));
  }

  /** Opens nothing more, and lets running calls end. */
  async retire(): Promise<void> {
    this.#stop();
    const sessions = [...this.#members.living.keys()].flatMap(({ session }) => session ?? []);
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
    this.#memory?.stop();
  }

  /** Undefined when the common session serves the call. */
  #keyOf({ owner, client }: Claim): string | undefined {
    if (owner === undefined || this.#options.shared) return undefined;
    const { bothEras } = this.#dialer;
    if (bothEras === false || (!this.#stateful && !isLegacy(client))) return this.#stateful ? owner : undefined;
    if (isWindow(owner)) return owner;
    const [own, other] = isLegacy(client) ? [legacyKey(owner), owner] : [owner, legacyKey(owner)];
    return !this.#members.own.has(own) && this.#servesBothEras(this.#members.own.get(other)) ? other : own;
  }

  /** With no room for a second process, the owner's one process serves both eras. */
  #servesBothEras(member: Member | undefined): boolean {
    return member !== undefined && (member.servesBothEras || this.#options.onePerOwner || this.#capacity.full);
  }

  /** Returns the common member if it is open or opening. Without one, this throws if no session may be opened now. */
  #warmMember(): Member | undefined {
    if (this.#members.common && this.#members.common.session?.usable !== false) return this.#members.common;
    if (this.#retired) throw new UpstreamFailure('Unreachable', 'the server is being replaced', { unexecuted: true });
    // An address costs little to try again, so it is tried for each call. A program waits out its backoff.
    if (this.#failure && this.#retry && this.#options.address.transport === 'stdio') throw this.#failure;
    return (this.#members.common = undefined);
  }

  #commonMember(): Member {
    const warm = this.#warmMember();
    if (!warm && !this.#capacity.hasRoomForCommon) throw this.#capacity.atLimit();
    return warm ?? (this.#members.common = this.#open({}));
  }

  async #ownMember(key: string, claim: Claim): Promise<Member> {
    const { owner = '' } = claim;
    const wait = (this.#crashes.get(owner)?.notBefore ?? 0) - Date.now();
    if (wait > 0) await sleep(wait);
    for (;;) {
      const known = this.#usableMember(key);
      if (known) return known;
      if (this.#capacity.full && !this.#capacity.makeWayFor(owner)) throw this.#capacity.atLimit();
      if (!this.#memory || this.#goesAhead) return this.#newMember(key, claim);
      if (!this.#capacity.freeMemoryFor(owner)) return this.#siblingOf(owner);
      await claim.cancellation.race(this.#memory.sampled);
    }
  }

  /** A retired pool keeps nobody waiting for its refusal. */
  get #goesAhead(): boolean {
    return this.#retired || this.#capacity.memoryAdmits;
  }

  #usableMember(key: string): Member | undefined {
    if (this.#members.own.get(key)?.session?.usable === false) this.#members.own.delete(key);
    return this.#members.own.get(key);
  }

  /** With no memory for another process, only an owner that has one for its clients of the other era can be served. */
  #siblingOf(owner: string): Member {
    const sibling = this.#members.own.values().find((member) => member.owner === owner);
    if (!sibling) throw outOfMemory();
    return Object.assign(sibling, { servesBothEras: true });
  }

  async #newMember(key: string, claim: Claim): Promise<Member> {
    const { owner = '' } = claim;
    const member = Object.assign(this.#memberFor(key, claim), { key, owner });
    this.#memory?.starts(member);
    this.#members.own.set(key, member);
    const session = await member.opening;
    Object.assign(session, { key, lastUsed: Date.now() }).connection.owner = owner;
    this.#keepWarm();
    return member;
  }

  /** Gives the owner the warm process, unless the owner needs another home, folder or handshake than that process has. */
  #memberFor(key: string, claim: Claim): Member {
    const warm = this.#warmMember();
    const opening = openingFor(key, claim);
    opening.home = this.#homes?.of(baseOf(opening.owner), claim.ownerUid);
    if (!warm || this.#options.address.transport !== 'stdio') return this.#open(opening);
    if (warm.home === opening.home && !opening.client) {
      this.#members.common = undefined;
      return warm;
    }
    const noRoom = this.#capacity.isTightWith(this.#members.own.size + 1);
    // The owner may just have been given the home in which the warm process runs.
    if (noRoom || warm.home !== this.#homes?.spare()) this.#members.end(warm, 'its place was needed');
    return this.#open(opening);
  }

  #sweep(): void {
    for (const [owner, { notBefore }] of this.#crashes)
      if (Date.now() - notBefore > LONG_IDLE_MS) this.#crashes.delete(owner);
    // The usual timeout is for callers that have left without a word, which an open window has not.
    const timeoutIsChosen = this.#idleTimeoutMs !== LIMITS.idleSessionMs;
    for (const member of this.#members.idle(this.#idleTimeoutMs))
      if (timeoutIsChosen || !this.#events.isOpen(member.owner ?? ''))
        this.#members.end(member, 'it reached its idle timeout');
  }

  #keepWarm(): void {
    if (!this.#retired && !this.#retry && !this.#members.common && this.#capacity.hasRoomForCommon)
      this.#members.common = this.#open({});
  }

  #open(wanted: Opening): Member {
    const { promise: opening, resolve } = Promise.withResolvers<Session>();
    const member: Member = { ...wanted, opening };
    resolve(this.#dial(member));
    this.#memory?.starts(member);
    this.#members.living.set(member, this.#watch(member));
    return member;
  }

  async #dial(member: Member): Promise<Session> {
    member.home ??= this.#homes?.spare();
    const opening = { ...member };
    // A process that is being ended still holds its memory and its ports, so at the limit a new process waits for it.
    const ending = [...this.#members.living].filter(([{ session, endedFor }]) => endedFor ?? session?.usable === false);
    const mustWait = this.#capacity.isTightWith(this.#members.living.size);
    await Promise.all(mustWait ? ending.map(([, ended]) => ended) : []);
    const session = await this.#dialer.open(opening);
    if (opening.owner === undefined) this.#stateful = session.stateful;
    // Which replica serves a legacy client depends on whether the server keeps its session, so that is tried at once.
    if (!session.stateful && this.#dialer.bothEras === undefined) await this.#dialer.tryLegacy();
    return session;
  }

  async #watch(member: Member): Promise<void> {
    try {
      const session = (member.session = await member.opening);
      const openedAt = Date.now();
      this.#failure = undefined;
      if (member === this.#members.common) this.#events.tried(undefined);
      // A server that was told of another client or project may have other lists for it.
      else if (member.client) this.#events.gap(member.owner);
      this.#onEnded(member, await session.connection.ended, openedAt);
      await session.connection.close();
    } catch (error) {
      this.#members.detach(member);
      this.#failure = UpstreamFailure.whileConnecting(error);
      this.#retryAfter(++this.#failures);
      if (!this.#retired) this.#events.tried(this.#failure);
    }
    this.#members.living.delete(member);
    this.#memory?.ended(member);
  }

  #onEnded(member: Member, failure: UpstreamFailure, openedAt: number): void {
    const wasCommon = member === this.#members.common;
    this.#members.detach(member);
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
