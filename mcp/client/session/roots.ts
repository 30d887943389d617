// The roots of the window that owns a legacy session. A server asks for them when it starts and when they change,
// outside any call, so Cortex answers for the client.
import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '../../../json/exact.ts';

export type RootsAsked = 'at its start' | 'in its first call';

/** What a session does for its roots. */
export interface RootsPeer {
  announce(): void;
  /** Resolves once the server has read all that was sent before. Never rejects. */
  ping(): Promise<unknown>;
}

/** How long a call waits for the server to ask. The longer time is for a server that is known to ask. */
const ASK_MS = { unknown: 250, likely: 3000 };
/** A server gives no sign that it has taken up the answer, so a call waits this long after the server has read it. */
const TAKE_UP_MS = 100;

export class Roots {
  #roots: unknown[];
  #asked = Promise.withResolvers<true>();
  #likely: boolean;
  #takenUp: Promise<void> | undefined;

  constructor(roots: unknown[], asksAtStart: boolean) {
    this.#likely = asksAtStart;
    this.#roots = roots;
  }

  answer(): JsonObject {
    this.#likely = true;
    this.#asked.resolve(true);
    return { roots: this.#roots };
  }

  /** Resolves once the server works with these roots. */
  follow(roots: unknown[], peer: RootsPeer): Promise<void> {
    if (roots !== this.#roots && JSON.stringify(roots) !== JSON.stringify(this.#roots)) {
      [this.#roots, this.#asked, this.#takenUp] = [roots, Promise.withResolvers(), undefined];
      peer.announce();
    }
    return (this.#takenUp ??= this.#awaitQuestion(peer));
  }

  async #awaitQuestion(peer: RootsPeer): Promise<void> {
    const patience = sleep(this.#likely ? ASK_MS.likely : ASK_MS.unknown, false, { ref: false });
    if (!(await Promise.race([this.#asked.promise, patience]))) return;
    await peer.ping();
    await sleep(TAKE_UP_MS);
    await peer.ping();
  }
}
