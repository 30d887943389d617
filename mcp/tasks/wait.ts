// Follows a task to its end, for a caller who waits for the result and is asked the task's questions meanwhile.
import { numberOf, type JsonObject } from '../../json/exact.ts';
import { RawObject } from '../../json/raw.ts';
import type { Call } from '../protocol/call.ts';
import { Cancellation } from '../protocol/cancellation.ts';
import { CODE, RpcError } from '../protocol/errors.ts';
import { answerAll } from '../protocol/input-requests.ts';
import { takingTasks } from './shapes.ts';

export type Send = (call: Call) => Promise<RawObject>;

const POLL_MS = { least: 50, usual: 1000, most: 10_000 };
const CANCEL_MS = 10_000;

/** A request about a task, made for the same caller as `call`. */
export const taskRequest = (call: Call, method: string, params: JsonObject): Call => ({
  ...call,
  method,
  params,
  client: takingTasks(call.client),
  tool: undefined,
});

/** Gives what the call would have given without a task. */
export async function awaitTask(send: Send, call: Call, taskId: unknown): Promise<RawObject> {
  const answered = new Set<string>();
  for (let round = 0; ;) {
    const task = await send(taskRequest(call, 'tasks/get', { taskId }));
    const status = task.get('status');
    if (status === 'completed') return task.object('result') ?? RawObject.empty;
    if (status === 'failed') throw RpcError.fromWire(task.get('error'));
    if (status === 'cancelled') throw new RpcError(CODE.internal, 'The task was cancelled');

    const requests = Object.entries(task.object('inputRequests')?.parse() ?? {}).filter(([key]) => !answered.has(key));
    if (requests.length > 0) {
      const inputResponses = await answerAll(call, requests, round++);
      await send(taskRequest(call, 'tasks/update', { taskId, inputResponses }));
      for (const [key] of requests) answered.add(key);
    } else {
      const wished = numberOf(task.get('pollIntervalMs')) ?? POLL_MS.usual;
      await call.cancellation.sleep(Math.min(Math.max(wished, POLL_MS.least), POLL_MS.most));
    }
  }
}

/** Cancels a task whose caller has stopped waiting and does not know its id. Never rejects. */
export async function abandonTask(send: Send, call: Call, taskId: unknown): Promise<void> {
  const cancellation = new Cancellation();
  using _timer = setTimeout(() => cancellation.cancel(), CANCEL_MS).unref();
  await send({ ...taskRequest(call, 'tasks/cancel', { taskId }), cancellation, ask: undefined }).catch(() => {});
}
