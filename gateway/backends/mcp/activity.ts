// Whether a server is in use, which decides when it may sleep, and the calls that wait for it to wake.
import type { RawObject } from '../../../json/raw.ts';
import type { Call } from '../../../mcp/protocol/call.ts';
import type { Cancellation } from '../../../mcp/protocol/cancellation.ts';
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import { LIMITS } from '../../../mcp/protocol/limits.ts';
import { OpenTasks } from '../../../mcp/tasks/open-tasks.ts';

/** Idleness is reported this late, or under steady calls a server would be idle and busy thousands of times a second. */
const CALM_MS = 1000;
/** A held call waits this long for an operator, which covers the handover from one to the next. */
const OPERATOR_PATIENCE_MS = 5000;

export class Activity {
  readonly #changed: () => void;
  readonly #taskEnded: (taskId: string) => void;
  #running = 0;
  #subscriptions = 0;
  #held = 0;
  #lastEnded: number | undefined;
  #reportedBusy = false;
  #calming: NodeJS.Timeout | undefined;
  readonly #questions = new Map<unknown, NodeJS.Timeout>();
  readonly tasks = new OpenTasks(() => this.#calm());
  #woken = Promise.withResolvers<void>();

  constructor(changed: () => void, taskEnded: (taskId: string) => void) {
    this.#taskEnded = taskEnded;
    this.#changed = changed;
  }

  /** Remembers what it returns as reported, so the result must reach the operator. */
  report(asleep: boolean): { busy: boolean; waiting: boolean; idleMs: number | undefined } {
    const lasting = this.#subscriptions > 0 || this.#questions.size > 0;
    this.#reportedBusy = lasting || this.#running > 0 || this.tasks.size > 0;
    const idleMs = this.#lastEnded === undefined ? undefined : Date.now() - this.#lastEnded;
    return { busy: this.#reportedBusy, waiting: this.#held > 0 || (asleep && lasting), idleMs };
  }

  /** Counts the server as busy for the call, and after it for a subscription, question or task that it leaves open. */
  async during(call: Call, work: () => Promise<RawObject>): Promise<RawObject> {
    const { method, params, cancellation } = call;
    this.#running++;
    if (!this.#reportedBusy) {
      this.#reportedBusy = true;
      this.#changed();
    }
    if (params.requestState !== undefined) this.#answered(params.requestState);
    try {
      const result = await work();
      if (method === 'resources/subscribe') this.#subscribed(cancellation);
      if (result.has('requestState')) this.#asked(result.get('requestState'), cancellation);
      if (this.tasks.note(call, result)) this.#taskEnded(String(params.taskId));
      return result;
    } finally {
      this.#running--;
      this.#calm();
    }
  }

  /** Waits until `wake`, for as long as an operator is there to bring that about. */
  async hold(cancellation: Cancellation, operatorPresent: () => boolean): Promise<void> {
    const alone = Promise.withResolvers<void>();
    let lastSeen = Date.now();
    using _check = setInterval(() => {
      if (operatorPresent()) lastSeen = Date.now();
      if (Date.now() - lastSeen < OPERATOR_PATIENCE_MS) return;
      alone.reject(new RpcError(CODE.unavailable, 'it is asleep, and no Cortex operator is running to wake it'));
    }, 250);
    if (this.#held++ === 0) this.#changed();
    try {
      await cancellation.race(Promise.race([this.#woken.promise, alone.promise]));
    } finally {
      this.#lastEnded = Date.now();
      if (--this.#held === 0) this.#changed();
    }
  }

  wake(): void {
    this.#woken.resolve();
    this.#woken = Promise.withResolvers();
  }

  #subscribed(until: Cancellation): void {
    this.#subscriptions++;
    until.on(() => {
      this.#subscriptions--;
      this.#calm();
    });
  }

  /** No call runs in the gateway between a question and its answer, but the server's pod still holds one. */
  #asked(state: unknown, until: Cancellation): void {
    const over = (): void => this.#answered(state);
    clearTimeout(this.#questions.get(state));
    this.#questions.set(state, setTimeout(over, LIMITS.answerMs).unref());
    until.on(over);
  }

  #answered(state: unknown): void {
    clearTimeout(this.#questions.get(state));
    if (this.#questions.delete(state)) this.#calm();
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
