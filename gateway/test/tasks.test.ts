// Tasks, for clients of both eras and of none, at servers of both eras.
import { CallToolResultSchema, CreateTaskResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { decode, field, grpcServer, PASS_BYTES } from '../../guardrails-sidecar/testing/wire.ts';
import { connect, type ClientKind, type Loose } from '../../testing/clients.ts';
import { fixtureCommand, server, startAdapter, startDev, workspace, type Dev } from '../../testing/cortex.ts';
import { startFixture } from '../../testing/fixture.ts';
import { taskClient } from '../../testing/tasks.ts';
import { bearer, modern, post, rpc, toolCall } from '../../testing/wire.ts';

const RELATED = 'io.modelcontextprotocol/related-task';
const YES = { action: 'accept', content: { confirm: true, name: 'Ada' } };
const ERAS = ['legacy', 'modern'];
const SERVERS = ERAS.flatMap((era) => ['stdio', 'http', 'adapted'].map((way) => `${era}-${way}`));

const startTask = async (sdk: Loose, name: string, args = {}) =>
  (await sdk.request({ method: 'tools/call', params: { name, arguments: args, task: {} } }, CreateTaskResultSchema))
    .task;

describe('tasks', () => {
  let dev: Dev;
  const running = new AsyncDisposableStack();
  beforeAll(async () => {
    const servers = ERAS.map(async (era) => {
      const [fixture, adapter] = await Promise.all([startFixture(['--era', era]), startAdapter(fixtureCommand(era))]);
      running.defer(fixture.stop);
      running.use(adapter);
      return [
        server(`${era}-stdio`, { command: fixtureCommand(era) }),
        server(`${era}-http`, { url: fixture.url }),
        server(`${era}-adapted`, { url: adapter.url }),
      ];
    });
    const searching = workspace('searching', { servers: [{ name: '*' }], toolSearch: true });
    const resources = [...(await Promise.all(servers)).flat(), ...workspace('a'), ...workspace('b'), ...searching];
    dev = running.use(await startDev(resources));
  }, 60_000);
  afterAll(() => running.disposeAsync());

  describe.each(SERVERS)('of a %s server', (name) => {
    test('a modern client polls, answers, cancels, and reads each kind of end', async () => {
      const client = taskClient(dev.url, bearer('a'));
      const asking = await client.start(`${name}_confirm_delete`, { filename: 'a' });
      const { inputRequests, ttlMs } = await client.reaches('input_required', asking);
      const [[key, question]] = Object.entries<Loose>(inputRequests) as [[string, Loose]];
      expect([ttlMs, question.params.message]).toEqual([600_000, 'Delete a?']);
      expect(JSON.stringify(question)).not.toContain(RELATED);
      await client.about('update', asking, { inputResponses: { [key]: YES } });
      expect((await client.reaches('completed', asking)).result).toEqual({
        resultType: 'complete',
        content: [{ type: 'text', text: 'Deleted a' }],
      });

      const failing = await client.start(`${name}_failing_job`);
      expect((await client.reaches('completed', failing)).result.isError).toBe(true);
      const broken = await client.start(`${name}_protocol_error_job`);
      expect((await client.reaches('failed', broken)).error).toMatchObject({ code: -32_603, message: 'The job broke' });
      const slow = await client.start(`${name}_slow_compute`, { seconds: 600 });
      for (let times = 0; times < 2; times++) expect((await client.about('cancel', slow)).error).toBeUndefined();
      await client.reaches('cancelled', slow);
    });

    test("the v1 SDK's tasks run, are listed and are cancelled", async () => {
      const marks: unknown[] = [];
      const elicit = ({ _meta }: Loose) => (marks.push(_meta[RELATED].taskId), YES);
      await using client = await connect('v1', dev.url, { as: 'a', elicit });
      const { tasks } = client.sdk.experimental;
      const params = { name: `${name}_confirm_delete`, arguments: { filename: 'b' } };
      const seen: Loose[] = await Array.fromAsync(tasks.callToolStream(params, undefined, { task: { ttl: 60_000 } }));
      const { taskId } = seen[0].task;
      expect(seen.at(-1).result).toEqual({
        content: [{ type: 'text', text: 'Deleted b' }],
        _meta: { [RELATED]: { taskId } },
      });
      expect(marks).toEqual([taskId]);

      const failing = await startTask(client.sdk, `${name}_failing_job`);
      expect((await tasks.getTaskResult(failing.taskId, CallToolResultSchema)).isError).toBe(true);
      const slow = await startTask(client.sdk, `${name}_slow_compute`, { seconds: 600 });
      expect((await tasks.cancelTask(slow.taskId)).status).toBe('cancelled');
      await expect(tasks.cancelTask(slow.taskId)).rejects.toMatchObject({ code: -32_602 });
      const atOnce = await startTask(client.sdk, `${name}_greet`, { name: 'Ada' });
      expect((await tasks.getTaskResult(atOnce.taskId, CallToolResultSchema)).content[0].text).toBe('Hello, Ada!');
      const listed = (await tasks.listTasks()).tasks.map(({ status }: Loose) => status);
      expect(listed).toEqual(['completed', 'failed', 'cancelled', 'completed']);
    });

    test.each(['v1', 'v2 modern'] as ClientKind[])(
      'a %s client with no tasks calls a tool that needs one',
      async (kind) => {
        await using client = await connect(kind, dev.url, { as: 'a', elicit: () => YES });
        await client.tools();
        expect(await client.text(`${name}_test_tool_with_task`)).toBe('Hello, Ada!');
        expect(await client.call(`${name}_failing_job`)).toMatchObject({ isError: true });
        const { calls } = await client.json(`${name}_history`);
        if (kind === 'v1' && name === 'legacy-stdio')
          expect(calls).toEqual(['test_tool_with_task', 'failing_job', 'history']);
      },
    );
  });

  test("a task's id works for no other workspace or endpoint, and the server's own id for none", async () => {
    const id = await taskClient(dev.url, bearer('a')).start('modern-http_slow_compute', { seconds: 600 });
    const own = /[\da-f-]{36}/.exec(Buffer.from(id, 'base64url').toString('latin1'))![0];
    const refusals = [
      await taskClient(dev.url, bearer('b')).about('get', id),
      await taskClient(dev.url, bearer('b')).about('cancel', id),
      await taskClient(`${dev.origin}/legacy-http/mcp`, bearer('a')).about('get', id),
      await taskClient(`${dev.origin}/modern-http/mcp`, bearer('a')).about('get', own),
      await taskClient(dev.url, bearer('a')).about('get', id, { TASKID: own }),
    ];
    expect(refusals.map(({ error }) => error.code)).toEqual(Array(5).fill(-32_602));
    expect((await post(dev.url, ...modern(rpc('tasks/get', { taskId: id }), {}, bearer('a')))).error.code).toBe(
      -32_021,
    );
    await taskClient(dev.url, bearer('a')).reaches('working', id);
  });

  test("a modern server's refusal of a client with no tasks stands only at its own endpoint", async () => {
    const call = (name: string) =>
      post(`${dev.origin}/${name}/mcp`, ...modern(toolCall('failing_job'), {}, bearer('a')));
    expect((await call('modern-http')).error.code).toBe(-32_021);
    expect((await call('legacy-http')).result.isError).toBe(true);
  });

  test('a task can be started through tool search', async () => {
    const client = taskClient(dev.url, bearer('searching'));
    const id = await client.start('cortex_call_tool', { name: 'legacy-http_slow_compute', arguments: { seconds: 0 } });
    expect((await client.reaches('completed', id)).result.content[0].text).toBe('Computed');
  });
});

describe.each(ERAS)('at a %s server', (era) => {
  const command = fixtureCommand(era);

  test("a task's result passes the processors of its tool and the redaction, and needs the grant still", async () => {
    const token = `ghp_${'a1B2'.repeat(9)}`;
    const processor = await grpcServer((_path: string, message: Buffer) => {
      const result = String(Object.values(decode(message)).find((part) => String(part).startsWith('{')));
      return result.includes('secret plan') ? field(2, result.replace('secret plan', 'plan')) : PASS_BYTES;
    });
    onTestFinished(() => processor.close());
    const processors = [{ address: `127.0.0.1:${processor.port}`, methods: { 'tools/call': 'response' } }];
    const deny = [{ when: 'tool == "failing_job"', message: 'Not that' }];
    const guarded = server('s', { command, guardrails: { processors, deny, redactSecrets: true } });
    await using dev = await startDev([guarded, ...workspace('a')]);
    const args = { seconds: 0, label: `secret plan ${token}` };

    const client = taskClient(dev.url, bearer('a'));
    const id = await client.start('s_slow_compute', args);
    const { text } = (await client.reaches('completed', id)).result.content[0];
    expect(text).toMatch(/^plan \[/);
    expect(text).not.toContain(token);
    await using legacy = await connect('v1', dev.url, { as: 'a' });
    const resultOf = async (name: string, given = {}) =>
      legacy.sdk.experimental.tasks.getTaskResult(
        (await startTask(legacy.sdk, name, given)).taskId,
        CallToolResultSchema,
      );
    expect((await resultOf('s_slow_compute', args)).content[0].text).toBe(text);
    expect(await resultOf('s_failing_job')).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('Not that') }],
    });

    await dev.save([guarded, ...workspace('a', { servers: [{ name: 's', tools: { deny: ['slow_*'] } }] })]);
    await expect.poll(async () => (await client.about('get', id)).error?.code).toBe(-32_602);
  });

  test('a task keeps its process past the idle timeout, until its result is fetched', async () => {
    await using dev = await startDev([server('s', { command, processes: { idleTimeout: '1s' } })]);
    const client = taskClient(dev.url);
    const id = await client.start('s_slow_compute', { seconds: 1.5 });
    await sleep(3500);
    await client.reaches('completed', id);
    await sleep(2000);
    expect((await client.about('get', id)).error.code).toBe(-32_602);
  });
});

test('over stdio, the questions of two tasks at once each reach their own client', async () => {
  await using dev = await startDev([server('s', { command: fixtureCommand('legacy'), isolation: 'workspace' })]);
  const client = taskClient(dev.url);
  const ids = await Promise.all(['a', 'b'].map((filename) => client.start('s_confirm_delete', { filename })));
  const tasks = await Promise.all(ids.map((id) => client.reaches('input_required', id)));
  const asked = tasks.map(({ inputRequests }) =>
    Object.values<Loose>(inputRequests).map(({ params }) => params.message),
  );
  expect(asked).toEqual([['Delete a?'], ['Delete b?']]);
});
