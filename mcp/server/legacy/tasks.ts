// Serves tasks to a legacy client, which decides for itself that a call is to be one, and then asks for its result.
import { isObject, type JsonObject } from '../../../json/exact.ts';
import { RawObject } from '../../../json/raw.ts';
import { objectAt, type Call } from '../../protocol/call.ts';
import { CODE, RpcError, invalidParams, methodNotFound } from '../../protocol/errors.ts';
import { isToolCall } from '../../protocol/methods.ts';
import { NEWEST_LEGACY_VERSION, RELAY } from '../../protocol/versions.ts';
import { encodeNotification } from '../../protocol/encode.ts';
import { RELATED_TASK, hasEnded, hasTasks, isTask, relatedTo, takingTasks, withoutTasks } from '../../tasks/shapes.ts';
import { awaitTask, taskRequest, type Send } from '../../tasks/wait.ts';
import { finishedTask } from './finished-tasks.ts';
import type { LegacyContext } from './handler.ts';
import { runInputLoop } from './input-loop.ts';

const LIST_PAGE = 50;

export function legacyCapabilities(capabilities: JsonObject, version: string): JsonObject {
  const offered = hasTasks(capabilities) && version === NEWEST_LEGACY_VERSION;
  const tasks = offered ? { list: {}, cancel: {}, requests: { tools: { call: {} } } } : undefined;
  return { ...withoutTasks(capabilities), tasks };
}

/** A server that offers no tasks ignores the parameter `task`, as the specification says. */
export const concernsTask = ({ caller }: LegacyContext, call: Call): boolean =>
  (call.method.startsWith('tasks/') || (isToolCall(call) && objectAt(call.params, 'task') !== undefined)) &&
  hasTasks(caller.service.describe().capabilities);

function legacyTask(task: RawObject): JsonObject {
  const fields = task.with({ result: undefined, error: undefined, inputRequests: undefined }).parse();
  const { taskId, status, statusMessage, createdAt, lastUpdatedAt, ttlMs = null, pollIntervalMs } = fields;
  const failed = task.object('result')?.get('isError') === true;
  const times = { createdAt, lastUpdatedAt, ttl: ttlMs, pollInterval: pollIntervalMs };
  return { taskId, status: failed ? 'failed' : status, statusMessage, ...times };
}

/** Each replica does this for each task. `finished` is the whole of a task that no server has. */
export function rememberTask(
  { caller, session, finishedTasks }: LegacyContext,
  { taskId, finished }: JsonObject,
): void {
  session.rememberTask(String(taskId));
  if (isObject(finished)) finishedTasks.set(`${caller.identity} ${String(taskId)}`, RawObject.of(finished));
}

async function start(context: LegacyContext, call: Call): Promise<RawObject> {
  const result = await runInputLoop(context.caller.service, { ...call, client: takingTasks(call.client) });
  const finished = isTask(result) ? undefined : finishedTask(result);
  const task = legacyTask(finished ?? result);
  const params = { taskId: task.taskId, finished: finished?.parse() };
  rememberTask(context, params);
  await context.broadcast(Buffer.from(encodeNotification({ method: RELAY.task, params })));
  return RawObject.of({ task, resultType: 'complete', _meta: finished ? undefined : result.object('_meta') });
}

async function resultOf(send: Send, call: Call, taskId: string): Promise<RawObject> {
  const { ask } = call;
  const marked: Call['ask'] =
    ask &&
    (({ method, params }, withdrawn) => {
      const _meta = { ...objectAt(params, '_meta'), [RELATED_TASK]: { taskId } };
      return ask({ method, params: { ...params, _meta } }, withdrawn);
    });
  return relatedTo(await awaitTask(send, { ...call, ask: marked }, taskId), taskId);
}

/** The session's tasks that still exist. A cursor is the last id of the page before. */
async function list(
  { session }: LegacyContext,
  { params }: Call,
  get: (id: unknown) => Promise<RawObject>,
): Promise<RawObject> {
  const ids = [...(session.tasks ?? [])];
  const from = params.cursor === undefined ? 0 : ids.indexOf(params.cursor as string) + 1;
  if (params.cursor !== undefined && from === 0) throw invalidParams('The cursor is not valid here');
  const page = ids.slice(from, from + LIST_PAGE);
  const gone = (error: unknown): JsonObject[] => {
    if (error instanceof RpcError && error.code === CODE.invalidParams) return [];
    throw error;
  };
  const tasks = await Promise.all(page.map((id) => get(id).then((task) => [legacyTask(task)], gone)));
  return RawObject.of({ tasks: tasks.flat(), nextCursor: from + LIST_PAGE < ids.length ? page.at(-1) : undefined });
}

export async function serveTask(context: LegacyContext, call: Call): Promise<RawObject> {
  const { identity, service } = context.caller;
  const send: Send = async (one) =>
    context.finishedTasks.get(`${identity} ${String(one.params.taskId)}`) ?? service.call(one);
  const get = (taskId: unknown): Promise<RawObject> => send(taskRequest(call, 'tasks/get', { taskId }));
  const { taskId } = call.params;
  switch (call.method) {
    case 'tasks/list':
      return list(context, call, get);
    case 'tasks/get':
      return RawObject.of(legacyTask(await get(taskId)));
    case 'tasks/result':
      return resultOf(send, call, String(taskId));
    case 'tasks/cancel': {
      const task = await get(taskId);
      if (hasEnded(task)) throw invalidParams('The task has already ended');
      await send(taskRequest(call, 'tasks/cancel', { taskId }));
      return RawObject.of({ ...legacyTask(task), status: 'cancelled', statusMessage: undefined });
    }
    case 'tools/call':
      return start(context, call);
    default:
      throw methodNotFound(call.method);
  }
}
