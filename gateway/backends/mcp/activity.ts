// Whether a server is in use, which decides when it may sleep, and the calls that wait for it to wake.
import type { Cancellation } from '../../../mcp/protocol/cancellation.ts';
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import { LIMITS } from '../../../mcp/protocol/limits.ts';

/** Under steady calls a server would otherwise be reported idle and busy thousands of times a second. */
const CALM_MS = 1000;
/** Covers the handover from one operator to the next. */
const OPERATOR_PATIENCE_MS = 5000;

export class Activity {
  readonly #changed: () => void;
  #running = 0;
  #subscriptions = 0;
  #held = 0;
  #lastEnded: number | undefined;
  #reportedBusy = false;
  #calming: NodeJS.Timeout | undefined;
  readonly #questions = new Map<unknown, NodeJS.Timeout>();
  #woken = Promise.withResolvers<void>();

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  /** The caller passes this on to the operator. */
  report(asleep: boolean): { busy: boolean; waiting: boolean; idleMs: number | undefined } {
    const lasting = this.#subscriptions > 0 || this.#questions.size > 0;
    this.#reportedBusy = lasting || this.#running > 0;
    const idleMs = this.#lastEnded === undefined ? undefined : Date.now() - this.#lastEnded;
    return { busy: this.#reportedBusy, waiting: this.#held > 0 || (asleep && lasting), idleMs };
  }

  began(): void {
    this.#running++;
    if (this.#reportedBusy) return;
    this.#reportedBusy = true;
    this.#changed();
  }

  ended(): void {
    this.#running--;
    this.#calm();
  }

  subscribed(until: Cancellation): void {
    this.#subscriptions++;
    until.on(() => {
      this.#subscriptions--;
      this.#calm();
    });
  }

  /** Between a question and its answer no call runs here, but the pod holds one. */
  asked(state: unknown, until: Cancellation): void {
    const over = (): void => this.answered(state);
    clearTimeout(this.#questions.get(state));
    this.#questions.set(state, setTimeout(over, LIMITS.answerMs).unref());
    until.on(over);
  }

  answered(state: unknown): void {
    clearTimeout(this.#questions.get(state));
    if (this.#questions.delete(state)) this.#calm();
  }

  /** Waits until `wake`, for as long as an operator is there to bring that about. */
  async hold(cancellation: Cancellation, operatorPresent: () => boolean): Promise<void> {
    const alone = Promise.withResolvers<void>();
    let lastSeen = Date.now();
    const check = setInterval(() => {
      if (operatorPresent()) lastSeen = Date.now();
      if (Date.now() - lastSeen < OPERATOR_PATIENCE_MS) return;
      alone.reject(new RpcError(CODE.unavailable, 'it is asleep, and no Cortex operator is running to wake it'));
    }, 250);
    if (this.#held++ === 0) this.#changed();
    try {
      await cancellation.race(Promise.race([this.#woken.promise, alone.promise]));
    } finally {
      clearInterval(check);
      this.#lastEnded = Date.now();
      if (--this.#held === 0) this.#changed();
    }
  }

  wake(): void {
    this.#woken.resolve();
    this.#woken = Promise.withResolvers();
  }

  #calm(): void {
    this.#lastEnded = Date.now();
    if (this.#calming) return;
    this.#calming = setTimeout(() => {
      this.#calming = undefined;
      if (this.#running === 0) this.#changed();
    }, CALM_MS).unref();
  }
}
