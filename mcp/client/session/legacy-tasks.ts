// Gives the tasks of a legacy server the modern shape. There the client decides what becomes a task, and a task's
// questions and outcome come through a `tasks/result` that blocks.
import { isObject, type JsonObject } from '../../../json/exact.ts';
import { RawObject } from '../../../json/raw.ts';
import { objectAt, ownCall, type Call } from '../../protocol/call.ts';
import { Cancellation } from '../../protocol/cancellation.ts';
import { RpcError } from '../../protocol/errors.ts';
import { OpenQuestions } from '../../protocol/open-questions.ts';
import { isTaskRequest } from '../../protocol/methods.ts';
import { hasEnded, hasTasks, relatedTo } from '../../tasks/shapes.ts';
import { abandonTask } from '../../tasks/wait.ts';
import { UpstreamFailure } from '../failure.ts';
import type { Connection } from './connection.ts';

interface Watch {
  questions: OpenQuestions;
  cancellation: Cancellation;
}

const modernTask = (task: RawObject): RawObject =>
  relatedTo(task, undefined).with({
    ttl: undefined,
    pollInterval: undefined,
    ttlMs: task.get('ttl') ?? null,
    pollIntervalMs: task.get('pollInterval'),
  });

/** A request about a task for the same caller, on which no question is expected. */
const about = ({ owner, quotaKey, cancellation, headers, identity }: Call, method: string, taskId: unknown): Call =>
  ownCall(method, { taskId }, { owner, quotaKey, cancellation, headers, identity });

export class LegacyTasks {
  readonly #connection: Connection;
  /** The tasks for which a `tasks/result` is waiting. */
  readonly #watches = new Map<unknown, Watch>();

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  request(call: Call): Promise<RawObject> {
    if (isTaskRequest(call)) return this.#serve(call, call.params.taskId);
    const support = objectAt(call.tool, 'execution')?.taskSupport;
    const asTask = support === 'required' || (support === 'optional' && hasTasks(call.client.capabilities));
    return asTask ? this.#start(call) : this.#connection.request(call);
  }

  stopWatching(taskId: unknown): void {
    this.#watches.get(taskId)?.cancellation.cancel();
  }

  async #start(call: Call): Promise<RawObject> {
    const result = await this.#connection.request({ ...call, asTask: objectAt(call.params, 'task') ?? {} });
    const task = result.object('task');
    if (!task) return result;
    const taskId = task.get('taskId');
    if (!hasTasks(call.client.capabilities)) return this.#await(call, taskId);
    this.#watch(call, taskId);
    return modernTask(task).with({ resultType: 'task', _meta: relatedTo(result, undefined).object('_meta') });
  }

  async #await(call: Call, taskId: unknown): Promise<RawObject> {
    try {
      const result = await this.#connection.request({ ...call, method: 'tasks/result', params: { taskId } });
      return relatedTo(result, undefined);
    } catch (error) {
      if (call.cancellation.reason) await abandonTask((one) => this.#connection.request(one), call, taskId);
      // Only this request failed. The tool has started, so the call as a whole must not be sent again.
      throw error instanceof UpstreamFailure ? new UpstreamFailure(error.reason, error.message) : error;
    }
  }

  #watch(call: Call, taskId: unknown): Watch {
    return this.#watches.getOrInsertComputed(taskId, () => {
      const [questions, cancellation] = [new OpenQuestions(`-${Date.now()}`), new Cancellation()];
      const { client, clientId } = call;
      const waiting = { ...about(call, 'tasks/result', taskId), client, clientId, cancellation, ask: questions.ask };
      const over = (): boolean => this.#watches.delete(taskId);
      this.#connection.request(waiting).then(over, over);
      return { questions, cancellation };
    });
  }

  async #serve(call: Call, taskId: unknown): Promise<RawObject> {
    const task = modernTask(await this.#connection.request(about(call, 'tasks/get', taskId)));
    if (call.method === 'tasks/get')
      return task.with(hasEnded(task) ? await this.#outcome(call, task) : this.#progress(call, taskId));
    if (call.method === 'tasks/update') {
      const { inputResponses } = call.params;
      this.#watches.get(taskId)?.questions.answer(isObject(inputResponses) ? inputResponses : {});
    } else if (!hasEnded(task)) await this.#connection.request(about(call, 'tasks/cancel', taskId));
    return RawObject.empty;
  }

  #progress(call: Call, taskId: unknown): JsonObject {
    const { questions } = this.#watch(call, taskId);
    return questions.size > 0 ? { status: 'input_required', inputRequests: questions.all } : { status: 'working' };
  }

  /** A result with `isError` fails a legacy task and completes a modern one. */
  async #outcome(call: Call, task: RawObject): Promise<JsonObject> {
    if (task.get('status') === 'cancelled') return {};
    try {
      const result = await this.#connection.request(about(call, 'tasks/result', task.get('taskId')));
      return { status: 'completed', result: relatedTo(result, undefined).with({ resultType: 'complete' }) };
    } catch (error) {
      if (!(error instanceof RpcError) || error instanceof UpstreamFailure || call.cancellation.reason) throw error;
      return { status: 'failed', error: error.toJSON() };
    }
  }
}
