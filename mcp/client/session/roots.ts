// The roots of the window that owns a legacy session. A server asks for them when it starts and when they change,
// outside any call, so Cortex answers for the client.
import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '../../../json/exact.ts';

/** How long a call waits for the server to ask. A server that has asked before is likely to ask again. */
const ASK_MS = { first: 250, again: 2000 };
/** A server gives no sign that it has taken up the answer, so a call waits this long after it. */
const TAKE_UP_MS = 100;

export class Roots {
  #roots: unknown[];
  #asked = Promise.withResolvers<true>();
  #everAsked = false;
  #takenUp: Promise<void> | undefined;

  constructor(roots: unknown[]) {
    this.#roots = roots;
  }

  answer(): JsonObject {
    this.#everAsked = true;
    this.#asked.resolve(true);
    return { roots: this.#roots };
  }

  /** Resolves once the server works with these roots. `announce` tells the server of a change. */
  follow(roots: unknown[], announce: () => void): Promise<void> {
    if (roots !== this.#roots && JSON.stringify(roots) !== JSON.stringify(this.#roots)) {
      [this.#roots, this.#asked, this.#takenUp] = [roots, Promise.withResolvers(), undefined];
      announce();
    }
    return (this.#takenUp ??= this.#awaitQuestion());
  }

  async #awaitQuestion(): Promise<void> {
    const patience = sleep(this.#everAsked ? ASK_MS.again : ASK_MS.first, false, { ref: false });
    if (await Promise.race([this.#asked.promise, patience])) await sleep(TAKE_UP_MS);
  }
}
