// The sessions of one pool, from the moment at which each starts to open until its process has ended.
import type { Session } from '../session/session.ts';
import type { Opening } from './dialer.ts';

export interface Member extends Opening {
  key?: string;
  opening: Promise<Session>;
  session?: Session;
  /** Why Cortex ended the session, if it did. */
  endedFor?: string;
  /** Set when there was no memory for a second process of its owner. */
  servesBothEras?: boolean;
}

/** Negative for a member that is opening or has work. */
export const idleMs = ({ session }: Member): number => (session?.idle ? Date.now() - session.lastUsed : -1);

export class Members {
  /** Over stdio the common session is the warm process, which serves the catalogue until an owner claims it. */
  common: Member | undefined;
  /** By owner, or by `legacyKey` for an owner's legacy clients at a server of both eras. */
  readonly own = new Map<string, Member>();
  /** Every member whose process may still run, even while it is being ended, with the promise of its end. */
  readonly living = new Map<Member, Promise<void>>();

  /** The owners' members that have been idle for this long, longest idle first. */
  idle(forMs: number): Member[] {
    return [...this.own.values()].filter((member) => idleMs(member) >= forMs).sort((a, b) => idleMs(b) - idleMs(a));
  }

  end(member: Member, reason: string): void {
    member.endedFor = reason;
    this.detach(member);
    member.opening.then((session) => session.retire()).catch(() => {});
  }

  /** No further call is given the member. */
  detach(member: Member): void {
    if (member === this.common) this.common = undefined;
    if (member.key !== undefined && this.own.get(member.key) === member) this.own.delete(member.key);
  }
}
