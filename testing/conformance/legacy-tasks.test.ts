// The suite has no scenario for the tasks of 2025-11-25, so the v1 client checks them.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import {
  CallToolResultSchema,
  CreateTaskResultSchema,
  ElicitRequestSchema,
  RELATED_TASK_META_KEY,
  TaskStatusNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { FIXTURE, startFixture } from '../fixture.ts';

async function listening() {
  const fixture = await startFixture(['--era', 'legacy']);
  onTestFinished(fixture.stop);
  return new URL(fixture.url);
}

const TRANSPORTS = {
  stdio: async () =>
    new StdioClientTransport({ command: process.execPath, args: [FIXTURE, '--era', 'legacy', '--transport', 'stdio'] }),
  HTTP: async () => new StreamableHTTPClientTransport(await listening()),
};

describe.each(Object.entries(TRANSPORTS))('the legacy fixture and the v1 client over %s', (_, transport) => {
  async function connect() {
    const client = new Client({ name: 'test', version: '1.0.0' }, { capabilities: { elicitation: {} } });
    const askedFor: unknown[] = [];
    const statuses: string[] = [];
    client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
      askedFor.push(params._meta?.[RELATED_TASK_META_KEY]?.taskId);
      return { action: 'accept', content: { name: 'Ada', confirm: true } };
    });
    client.setNotificationHandler(TaskStatusNotificationSchema, ({ params }) => void statuses.push(params.status));
    await client.connect(await transport());
    onTestFinished(() => client.close());
    await client.listTools();

    const { tasks } = client.experimental;
    async function start(name: string, args = {}) {
      const params = { name, arguments: args, task: {} };
      return (await client.request({ method: 'tools/call', params }, CreateTaskResultSchema)).task.taskId;
    }
    const resultOf = (taskId: string) => tasks.getTaskResult(taskId, CallToolResultSchema);
    return { client, tasks, start, resultOf, askedFor, statuses };
  }

  test('run a task whose questions and result name it', async () => {
    const { tasks, start, resultOf, askedFor, statuses } = await connect();

    const seen = await Array.fromAsync(tasks.callToolStream({ name: 'confirm_delete', arguments: { filename: 'a' } }));
    const { taskId } = (await tasks.listTasks()).tasks[0]!;
    expect(seen[0]).toMatchObject({ type: 'taskCreated', task: { taskId, status: 'working' } });
    expect(seen.at(-1)).toMatchObject({
      result: { content: [{ text: 'Deleted a' }], _meta: { [RELATED_TASK_META_KEY]: { taskId } } },
    });
    await expect.poll(() => statuses).toEqual(['input_required', 'working', 'completed']);

    const twice = await start('multi_input');
    await resultOf(twice);
    expect(await resultOf(await start('test_tool_with_task'))).toMatchObject({ content: [{ text: 'Hello, Ada!' }] });
    expect(askedFor).toEqual([taskId, twice, twice, undefined]);
  });

  test('end a task that fails or is cancelled', async () => {
    const { tasks, start, resultOf } = await connect();
    expect(await resultOf(await start('failing_job'))).toMatchObject({ isError: true });
    await expect(resultOf(await start('protocol_error_job'))).rejects.toMatchObject({ code: -32603 });

    const slow = await start('slow_compute', { seconds: 600 });
    const waiting = resultOf(slow).catch(String);
    expect(await tasks.cancelTask(slow)).toMatchObject({ status: 'cancelled' });
    expect(await waiting).toContain('cancelled');
    await expect(tasks.cancelTask(slow)).rejects.toMatchObject({ code: -32602 });
    expect((await tasks.listTasks()).tasks.map(({ status }) => status)).toEqual(['failed', 'failed', 'cancelled']);
  });

  test('make a task only as the tool allows', async () => {
    const { client, tasks, start } = await connect();
    const plainly = (name: string) =>
      client.request({ method: 'tools/call', params: { name, arguments: { seconds: 0 } } }, CallToolResultSchema);
    expect(await plainly('slow_compute')).toMatchObject({ content: [{ text: 'Computed' }] });
    await expect(plainly('failing_job')).rejects.toMatchObject({ code: -32601 });
    await expect(start('greet')).rejects.toMatchObject({ code: -32601 });
    await expect(tasks.getTask('absent')).rejects.toMatchObject({ code: -32602 });
  });
});
