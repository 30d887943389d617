// Tasks at the gateway. A caller's task id names the tool that made the task, so any replica can route it and check it.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { isLegacy } from '../../../mcp/protocol/call.ts';
import { isTaskRequest, isToolCall } from '../../../mcp/protocol/methods.ts';
import { windowOf, windowOwner } from '../../../mcp/protocol/owner.ts';
import { hasTasks, isTask, lacksTasks, takingTasks, taskNotFound } from '../../../mcp/tasks/shapes.ts';
import { abandonTask, awaitTask, type Send } from '../../../mcp/tasks/wait.ts';
import { runFilters, type CallContext, type Filter } from '../context.ts';

const SIGNATURE_BYTES = 24;

/** The id is good only for the same workspace, person and endpoint. It outlives the rotation of a token. */
function sign(key: string, { granted }: CallContext, payload: Buffer): Buffer {
  const holder = JSON.stringify(['task', granted.caller, granted.workspace.uid, granted.only]);
  return createHmac('sha256', key).update(holder).update(payload).digest().subarray(0, SIGNATURE_BYTES);
}

function seal(key: string, context: CallContext, tool: unknown, taskId: unknown): string {
  const payload = Buffer.from(JSON.stringify([tool, taskId, windowOf(context.call.owner) ?? '']));
  return Buffer.concat([sign(key, context, payload), payload]).toString('base64url');
}

const bytesOf = (sealed: unknown): Buffer => Buffer.from(typeof sealed === 'string' ? sealed : '', 'base64url');

/** The tool that an id names, before its signature is checked. Throws for text that is no id. */
export const claimedToolOf = (sealed: unknown): string =>
  String((JSON.parse(bytesOf(sealed).subarray(SIGNATURE_BYTES).toString()) as unknown[])[0]);

function unseal(key: string, context: CallContext, sealed: unknown): [tool: string, taskId: unknown, window: string] {
  const bytes = bytesOf(sealed);
  const [signature, payload] = [bytes.subarray(0, SIGNATURE_BYTES), bytes.subarray(SIGNATURE_BYTES)];
  if (payload.length === 0 || !timingSafeEqual(signature, sign(key, context, payload))) throw taskNotFound();
  return JSON.parse(payload.toString()) as [string, unknown, string];
}

/** The filters that follow see the server's own id, and treat a request about a task as one about its tool. */
export const sealTasks =
  (key: () => string): Filter =>
  (context, next) => {
    const { call } = context;
    const { name, taskId: sealed } = call.params;
    if (isTaskRequest(call)) {
      const [tool, taskId, window] = unseal(key(), context, sealed);
      context.toolOfTask = tool;
      context.ownerOfTask = window ? windowOwner(call.owner ?? '', window) : call.owner;
      call.params = { ...call.params, taskId };
      return next().then((result) => (result.has('taskId') ? result.with({ taskId: sealed }) : result));
    }
    if (!hasTasks(call.client.capabilities)) return next();
    return next().then((result) => {
      // Cortex's own tools pass on the answer of an inner call, whose id is sealed already.
      if (!isTask(result) || !context.backend.route) return result;
      return result.with({ taskId: seal(key(), context, name, result.get('taskId')) });
    });
  };

/** Passes a task's result through the filters that the result of a plain call passes. */
export const deferredResults =
  (resultFilters: Filter[]): Filter =>
  (context, next) => {
    if (context.call.method !== 'tasks/get') return next();
    return next().then(async (task) => {
      const result = task.object('result');
      if (!result) return task;
      const call = { ...context.call, method: 'tools/call', params: { name: context.subject.name } };
      const filtered = await runFilters(resultFilters, { ...context, call }, () => Promise.resolve(result));
      return task.with({ result: filtered.with({ resultType: 'complete' }) });
    });
  };

/**
 * Runs a modern server's task for a client that has none. A modern client at the server's own endpoint gets the
 * server's refusal, since the extension requires that. The session with a legacy server does this by itself.
 */
export const awaitTasks: Filter = (context, next) => {
  const { granted, backend, call } = context;
  const helped =
    isToolCall(call) && !hasTasks(call.client.capabilities) && (granted.federated || isLegacy(call.client));
  if (!helped) return next();
  return next().catch(async (error: unknown) => {
    if (!lacksTasks(error) || !backend.route) throw error;
    const send: Send = (one) => backend.call({ ...context, call: one });
    const result = await send({ ...call, client: takingTasks(call.client) });
    if (!isTask(result)) return result;
    return awaitTask(send, call, result.get('taskId')).catch((failure: unknown) => {
      void abandonTask(send, call, result.get('taskId'));
      throw failure;
    });
  });
};
