// Chooses the process that is ended to make room, when a pool is at its limit.
import { baseOf, isWindow } from '../../protocol/owner.ts';
import { UpstreamFailure } from '../failure.ts';
import type { Session } from '../session/session.ts';

interface Member {
  owner?: string;
  session?: Session;
}

/** A process that has been idle this long gives way to anyone. */
export const LONG_IDLE_MS = 60_000;

/** Negative for a member that is opening or has work. */
export const idleMs = ({ session }: Member): number => (session?.idle ? Date.now() - session.lastUsed : -1);

export function atCapacity(limit: number): UpstreamFailure {
  const message = `all ${limit} of its processes are in use by other callers; try again later, or raise spec.processes.max`;
  return new UpstreamFailure('AtCapacity', message, { limit: 'processes' });
}

export function outOfMemory(): UpstreamFailure {
  const message =
    "other callers' processes have used up its memory; try again later, or raise spec.resources.limits.memory";
  return new UpstreamFailure('AtCapacity', message, { limit: 'memory' });
}

/**
 * Many clients leave without a word. So a window that is not known to be open gives way at once, to its own owner or to
 * an owner with fewer processes. `idle` is in order, longest idle first.
 */
export function givingWay<T extends Member>(
  idle: T[],
  newcomer: string,
  all: Member[],
  isOpen: (owner: string) => boolean,
): T | undefined {
  const count = (base: string): number => all.filter(({ owner = '' }) => baseOf(owner) === base).length;
  const own = baseOf(newcomer);
  const abandoned = ({ owner = '' }: Member): boolean =>
    isWindow(owner) && !isOpen(owner) && (baseOf(owner) === own || count(baseOf(owner)) > count(own) + 1);
  return idle.find(abandoned) ?? idle.find((member) => idleMs(member) >= LONG_IDLE_MS);
}
