// What a stdio server keeps for a workspace, in real pods.
import { beforeAll, expect, test } from 'vitest';
import { NOTEBOOK } from '../testing/servers/notebook.ts';
import { images, registry, type Stored } from './harness/index.ts';
import { callText, connectAs, fromSecret, secret, server, sharedInstall, workspace } from './install/index.ts';

const cortex = sharedInstall();
const script = NOTEBOOK.at(-1)!;
const TELLS = `console.error('I have', process.env.ONE, process.env.ALL_two, require('fs').readFileSync('.config/app/three', 'utf8'));`;
const TOLD = expect.stringContaining('this server was restarted or reconnected');

beforeAll(async () => {
  await registry(cortex.name);
  await cortex.apply([
    secret('first', { one: 'hunter-one' }),
    secret('second', { two: 'opens-door-two' }),
    secret('third', { three: 'sesame-three' }),
    server('fetched', { command: ['npx', '-y', '@modelcontextprotocol/server-everything'] }),
  ]);
  await cortex.deploy(
    server('notes', {
      command: ['node', '-e', TELLS + script],
      env: [{ name: 'ONE', ...fromSecret('first', 'one') }],
      envFrom: [{ prefix: 'ALL_', secretRef: { name: 'second' } }],
      volumes: [{ name: 'settings', secret: { secretName: 'third' } }],
      volumeMounts: [{ name: 'settings', mountPath: '/home/cortex/.config/app' }],
    }),
    server('mounted', {
      image: images.node,
      command: ['node', '-e', script],
      volumes: [{ name: 'data', emptyDir: {} }],
      volumeMounts: [{ name: 'data', mountPath: '/home/cortex' }],
    }),
    workspace('a'),
    workspace('b'),
  );
});

async function act(as: string, note?: string, name = 'notes') {
  await using client = await connectAs(cortex, as);
  const { content }: Stored = await client.callTool({ name: `${name}_act`, arguments: { note } });
  return { ...JSON.parse(content[0].text), told: content[1]?.text };
}

const inPod = (name: string, command: string) =>
  cortex.kubectl('exec', `deployment/mcp-${name}`, '--container=server', '--', 'sh', '-c', command);

test("one workspace's home and temporary folder are not another's", async () => {
  await act('a', 'of a');
  expect((await act('b')).notes).toEqual({ home: null, temporary: null });
  expect((await act('a')).notes).toEqual({ home: 'of a', temporary: 'of a' });
});

test('a volume at HOME is the home', async () => {
  await inPod('mounted', 'printf earlier > /home/cortex/notes.txt');
  expect((await act('a', undefined, 'mounted')).notes.home).toBe('earlier');
});

test("the values of a server's Secrets are masked in its pod's log", async () => {
  const log = await cortex.kubectl('logs', 'deployment/mcp-notes', '--container=server');
  expect(log).toContain('I have *** *** ***');
  expect(log).not.toMatch(/hunter|opens|sesame/);
});

test('each workspace has an npx package installed for itself, from one download', async () => {
  await cortex.ready('mcpserver/fetched');
  for (const as of ['a', 'b']) {
    await using client = await connectAs(cortex, as);
    expect(await callText(client, 'fetched_echo', { message: as })).toBe(`Echo: ${as}`);
  }
  const downloads = (as: string) =>
    inPod('fetched', `cat /cortex-homes/${as}@*/.npm/_logs/* | grep 'http fetch.*tgz' | wc -l`).then(Number);
  expect(await downloads('a')).toBeGreaterThan(0);
  expect(await downloads('b')).toBe(0);
  expect(await inPod('fetched', 'ls /cortex-homes/b@*/.npm/_npx/*/node_modules/.bin')).toContain('everything');
});

test('a workspace that is deleted loses its process and its home, and one whose token is rotated does not', async () => {
  const [a, b] = [await act('a', 'of the old a'), await act('b')];
  await cortex.kubectl('delete', 'agentworkspace/a', 'secret/ws-b', '--cascade=foreground');
  await expect.poll(() => inPod('notes', `ls -d /proc/${a.pid} ${a.places.home} 2>/dev/null; true`)).toBe('');
  await cortex.deploy(workspace('a'));
  expect(await act('a')).toMatchObject({ calls: 1, notes: { home: null, temporary: null }, told: undefined });
  expect(await act('b')).toMatchObject({ pid: b.pid, calls: b.calls + 1, told: undefined });
});

test('after a rollout each workspace is told once that its state is gone, and the log says so', async () => {
  await cortex.kubectl('rollout', 'restart', 'deployment/mcp-notes');
  await expect.poll(async () => await act('a'), { timeout: 60_000 }).toMatchObject({ calls: 1, told: TOLD });
  expect(await act('b')).toMatchObject({ calls: 1, told: TOLD });
  expect(await act('a')).toMatchObject({ calls: 2, told: undefined });
  const logs = await cortex.kubectl('logs', '--selector=cortex.dev/component=gateway', '--all-containers', '--tail=-1');
  expect(logs).toMatch(/"server":"notes",.*"b".*state was lost/);
});
