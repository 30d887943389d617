// The tasks whose outcome nobody has fetched yet. While there are any, their server must not be put to sleep or ended.
import { numberOf } from '../../json/exact.ts';
import type { RawObject } from '../../json/raw.ts';
import type { Call } from '../protocol/call.ts';
import { LIMITS } from '../protocol/limits.ts';
import { isTaskRequest } from '../protocol/methods.ts';
import { hasEnded, isTask } from './shapes.ts';

export class OpenTasks {
  /** By id, longest unseen first. */
  readonly #expiries = new Map<unknown, NodeJS.Timeout>();
  readonly #closed: (taskId: unknown) => void;

  constructor(closed: (taskId: unknown) => void) {
    this.#closed = closed;
  }

  get size(): number {
    return this.#expiries.size;
  }

  /** Learns from the answer to any call. Returns whether that was the end of a task. */
  note(call: Call, result: RawObject): boolean {
    const ended = isTaskRequest(call) && (call.method === 'tasks/cancel' || hasEnded(result));
    if (ended) this.close(call.params.taskId);
    else if (isTask(result) || call.method === 'tasks/get') this.#keep(result);
    return ended;
  }

  clear(): void {
    for (const id of this.#expiries.keys()) this.close(id);
  }

  #keep(task: RawObject): void {
    const id = task.get('taskId');
    const ms = Math.min(numberOf(task.get('ttlMs')) ?? Infinity, LIMITS.openTaskMs);
    clearTimeout(this.#expiries.get(id));
    this.#expiries.delete(id);
    this.#expiries.set(id, setTimeout(() => this.close(id), ms).unref());
    if (this.#expiries.size > LIMITS.openTasks) this.close(this.#expiries.keys().next().value);
  }

  close(id: unknown): void {
    clearTimeout(this.#expiries.get(id));
    if (this.#expiries.delete(id)) this.#closed(id);
  }
}
