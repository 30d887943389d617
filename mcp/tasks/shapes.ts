// A task is a tool call that outlives its request. Inside Cortex it always has the shape of the modern extension.
import type { JsonObject } from '../../json/exact.ts';
import type { RawObject } from '../../json/raw.ts';
import { objectAt, type Client } from '../protocol/call.ts';
import { CODE, RpcError, invalidParams } from '../protocol/errors.ts';
import { EXTENSION } from '../protocol/versions.ts';

/** The `_meta` key with which the legacy era ties a question or a result to its task. */
export const RELATED_TASK = 'io.modelcontextprotocol/related-task';

const ENDED: unknown[] = ['completed', 'failed', 'cancelled'];

export const hasEnded = (task: RawObject): boolean => ENDED.includes(task.get('status'));

/** Whether a call was answered with a task, in place of its result. */
export const isTask = (result: RawObject): boolean => result.has('taskId') && result.get('resultType') === 'task';

/** Takes the capabilities of a client or of a server. */
export const hasTasks = (capabilities: unknown): boolean =>
  objectAt(objectAt(capabilities, 'extensions'), EXTENSION.tasks) !== undefined;

export const hasLegacyTasks = (capabilities: JsonObject): boolean =>
  ['tasks', 'requests', 'tools', 'call'].reduce<unknown>(objectAt, capabilities) !== undefined;

export const withTasks = (capabilities: JsonObject): JsonObject => ({
  ...capabilities,
  extensions: { ...objectAt(capabilities, 'extensions'), [EXTENSION.tasks]: {} },
});

export function withoutTasks(capabilities: JsonObject): JsonObject {
  const { [EXTENSION.tasks]: _tasks, ...others } = objectAt(capabilities, 'extensions') ?? {};
  return { ...capabilities, extensions: Object.keys(others).length > 0 ? others : undefined };
}

export const takingTasks = (client: Client): Client => ({ ...client, capabilities: withTasks(client.capabilities) });

export function requireTasks({ capabilities }: Client): void {
  if (hasTasks(capabilities)) return;
  const message = `This needs a client with the extension ${EXTENSION.tasks}`;
  throw new RpcError(CODE.missingCapability, message, { requiredCapabilities: withTasks({}) });
}

/** Whether a server has declined to start a call because its client has no tasks. */
export const lacksTasks = (error: unknown): boolean =>
  error instanceof RpcError &&
  error.code === CODE.missingCapability &&
  hasTasks(objectAt(error.data, 'requiredCapabilities'));

export const taskNotFound = (): RpcError =>
  invalidParams('Task not found: it has expired, or its server was restarted');

/** Sets or removes the mark of a legacy task on a result. */
export function relatedTo(result: RawObject, taskId: string | undefined): RawObject {
  const meta = { ...result.object('_meta')?.parse(), [RELATED_TASK]: taskId && { taskId } };
  return result.with({ _meta: Object.values(meta).some((value) => value !== undefined) ? meta : undefined });
}
