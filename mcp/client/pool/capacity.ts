// Decides whether a pool has room for another process, by its limit and by memory, and which process gives way.
import { baseOf, isWindow } from '../../protocol/owner.ts';
import { UpstreamFailure } from '../failure.ts';
import { idleMs, type Member, type Members } from './members.ts';
import type { MemoryAdmission } from './memory-admission.ts';

export interface CapacityOptions {
  /** The limit includes the warm process. */
  maxProcesses?: number;
  /** With false, the warm process runs only while no owner has a process, since some programs cannot run twice. */
  spare?: boolean;
}

/** A process that has been idle this long gives way to anyone. */
export const LONG_IDLE_MS = 60_000;

export function outOfMemory(): UpstreamFailure {
  const message =
    "other callers' processes have used up its memory; try again later, or raise spec.resources.limits.memory";
  return new UpstreamFailure('AtCapacity', message, { limit: 'memory' });
}

export class Capacity {
  readonly #members: Members;
  readonly #limit: number;
  readonly #spare: boolean;
  readonly #memory: MemoryAdmission | undefined;
  readonly #isOpen: (owner: string) => boolean;

  constructor(
    members: Members,
    { maxProcesses = Infinity, spare = true }: CapacityOptions,
    memory: MemoryAdmission | undefined,
    isOpen: (owner: string) => boolean,
  ) {
    this.#members = members;
    this.#limit = maxProcesses;
    this.#spare = spare;
    this.#memory = memory;
    this.#isOpen = isOpen;
  }

  get full(): boolean {
    return this.#members.own.size >= this.#limit;
  }

  get hasRoomForCommon(): boolean {
    if (this.#members.own.size === 0) return true;
    // The warm process needs room for two, or it would take the last place and have to give way at once.
    const fits = (): boolean => !this.#memory || (!this.#memory.hasStarts && this.#memory.fits(2));
    return !this.full && this.#spare && fits();
  }

  /** Whether a new process has to wait for one that is being ended, or take the place of the warm one. */
  isTightWith(processes: number): boolean {
    return processes >= this.#limit || !this.#spare || this.#memory?.fits(1) === false;
  }

  /** A single owner is served whatever it takes. */
  get memoryAdmits(): boolean {
    return !this.#memory || this.#memory.admits || (this.#members.own.size === 0 && !this.#isFreeing);
  }

  atLimit(): UpstreamFailure {
    const message = `all ${this.#limit} of its processes are in use by other callers; try again later, or raise spec.processes.max`;
    return new UpstreamFailure('AtCapacity', message, { limit: 'processes' });
  }

  /** Ends an idle process, and returns whether there was one that has to give way. */
  makeWayFor(owner: string): boolean {
    const leaving = this.#givingWayTo(baseOf(owner));
    if (leaving) this.#members.end(leaving, 'it was idle, and another caller needed its place');
    return leaving !== undefined;
  }

  /** Returns whether to wait, because a start will end or some memory is about to be free. */
  freeMemoryFor(owner: string): boolean {
    if (this.#memory?.hasStarts || this.#isFreeing) return true;
    const { common } = this.#members;
    if (!common) return this.makeWayFor(owner);
    this.#members.end(common, 'its place was needed');
    return true;
  }

  /** Processes can grow after they were admitted. It is better to end an idle one than to have the kernel end them all. */
  shed(): void {
    const members = this.#members;
    if (members.living.size < 2 || this.#isFreeing) return;
    const leaving = members.common ?? members.idle(0)[0];
    if (leaving) members.end(leaving, 'it was idle, and the memory was running out');
  }

  /** Whether a process that has no call left is being ended, so that its memory is about to be free. */
  get #isFreeing(): boolean {
    return this.#members.living.keys().some(({ session }) => session?.usable === false && session.idle);
  }

  /**
   * Many clients leave without a word. So a window that is not known to be open gives way at once, to its own owner or to
   * an owner with fewer processes.
   */
  #givingWayTo(newcomer: string): Member | undefined {
    const [idle, all] = [this.#members.idle(0), [...this.#members.own.values()]];
    const count = (base: string): number => all.filter(({ owner = '' }) => baseOf(owner) === base).length;
    const abandoned = ({ owner = '' }: Member): boolean =>
      isWindow(owner) &&
      !this.#isOpen(owner) &&
      (baseOf(owner) === newcomer || count(baseOf(owner)) > count(newcomer) + 1);
    return idle.find(abandoned) ?? idle.find((member) => idleMs(member) >= LONG_IDLE_MS);
  }
}
