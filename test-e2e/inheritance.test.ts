// What a workspace that is made again takes up, and `cortex workspace reset`. The tests run in order.
import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually } from './harness/eventually.ts';
import { images, kubectl } from './harness/index.ts';
import { repository } from './harness/paths.ts';
import { agentsOf } from './install/agents.ts';
import { callText, connectAs, imageEntry, install, namespaceOf, workspace } from './install/index.ts';

const cortex = namespaceOf('heirs');
const { command, pods, sh } = agentsOf(cortex);
const servers = [{ name: 'memory' }];
const coder = workspace('coder', { image: images.node, servers });
const laptop = workspace('laptop', { servers });
const reset = (name: string, ...flags: string[]) => command(['workspace', 'reset', name, '--yes', ...flags]);

async function installMemory() {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'cortex-memory-'));
  const overlay = {
    namespace: cortex.name,
    resources: [relative(folder.path, join(repository, 'manifests/memory'))],
    images: [imageEntry('cortex', images.cortex), imageEntry('mongo', images.mongodb)],
  };
  await writeFile(join(folder.path, 'kustomization.yaml'), JSON.stringify(overlay));
  await kubectl(['apply', '--kustomize', folder.path]);
  await Promise.all([cortex.ready('mcpserver/memory'), cortex.rolledOut('memory-api')]);
}

async function call(name: string, tool: string, args: Record<string, unknown>) {
  await using client = await connectAs(cortex, name, 'http://heirs.localhost/mcp');
  return JSON.parse(await callText(client, `memory_${tool}`, args));
}

const owners = async (name: string) =>
  (await call(name, 'search_knowledge', { query: 'quince' })).results.map(({ owner }) => owner).sort();

/** The events about inheritance of the workspace that has this name now. */
async function told(name: string) {
  const { uid } = (await cortex.get('agentworkspace', name)).metadata;
  const events = (await cortex.events(name)).filter(({ involvedObject }) => involvedObject.uid === uid);
  return events.flatMap(({ reason, message }) => (/Inherited/.test(reason) ? `${reason}: ${message}` : [])).sort();
}

async function makeAgain(...workspaces: (typeof coder)[]) {
  await cortex.kubectl('delete', 'agentworkspace', ...workspaces.map(({ metadata }) => metadata.name));
  await cortex.deploy(...workspaces);
}

/** Asks memory-api what the operator asks it. */
function askMemory(path: string) {
  const script = `fetch('http://127.0.0.1:3006/api/owners/${path}', {
    headers: { authorization: 'Bearer ' + process.env.CORTEX_MEMORY_CREDENTIAL },
  }).then((answer) => answer.text()).then(console.log)`;
  return cortex.kubectl('exec', 'deployment/memory-api', '--', 'node', '-e', script).then(JSON.parse);
}

/** Resolves when the operator has had its answer about this workspace, and so has told all that it will. */
async function settled(name: string) {
  const { uid } = (await cortex.get('agentworkspace', name)).metadata;
  const path = `${name}/inheritance?uid=${uid}&isNew=true&createdBy=2999-01-01T00:00:00.000Z`;
  await expect.poll(() => askMemory(path)).toEqual({ entries: 0 });
}

const restarted = (name: string) =>
  expect.poll(async () => (await pods(name)).map((pod) => pod.status.containerStatuses?.[0].ready)).toEqual([true]);

beforeAll(async () => {
  await install({ namespace: cortex.name, settings: { host: 'heirs.localhost' } });
  await cortex.deploy(coder, laptop, workspace('peer', { servers }));
});
afterAll(() => kubectl(['delete', 'namespace', cortex.name, '--wait=false']));

test('with no memory installed, reset erases only a volume', async () => {
  expect(await reset('coder')).toBe('The volume of coder is deleted.');
  await restarted('coder');
  expect(await reset('laptop')).toBe('There is nothing to erase of laptop.');
  await expect(reset('nobody')).rejects.toThrow('there is no volume of a workspace "nobody"');
});

test('a workspace that is made again is told what it takes up', { timeout: 240_000 }, async () => {
  await installMemory();
  await eventually('the Service of memory-api', () => owners('peer'));
  await sh('coder', 'echo work >note');
  const open = await call('coder', 'remember', { content: 'A shared quince.', shared: true });
  await call('coder', 'remember', { content: 'A private quince.' });
  await call('laptop', 'remember', { content: 'A quince.' });
  const own = await call('peer', 'remember', { content: 'A quince.' });
  await call('peer', 'relate', { from: own.id, to: open.id, type: 'cites' });
  await Promise.all(['coder', 'laptop'].map(settled));
  expect([await told('coder'), await told('laptop')]).toEqual([[], []]);

  await makeAgain(coder, laptop);
  await expect
    .poll(() => told('coder'))
    .toEqual([
      expect.stringMatching(/^MemoryInherited: .* 2 entries .*cortex workspace reset coder -n heirs$/),
      expect.stringMatching(/^VolumeInherited: .*"ws-coder"/),
    ]);
  await expect.poll(() => told('laptop')).toEqual([expect.stringMatching(/^MemoryInherited: .* 1 entry /)]);
  expect(await sh('coder', 'cat note')).toBe('work');
});

test('a restart of the operator tells nothing again, nor does a claim of release 0.1.0', async () => {
  await Promise.all(['coder', 'laptop'].map(settled));
  await cortex.kubectl('scale', 'deployment/cortex-operator', '--replicas=0');
  await expect.poll(() => cortex.list('pods', 'cortex.dev/component=operator')).toEqual([]);
  await cortex.kubectl('delete', 'events', '--field-selector=involvedObject.kind=AgentWorkspace');
  await cortex.kubectl('annotate', 'pvc/ws-coder', 'cortex.dev/workspace-uid-');
  await cortex.kubectl('delete', 'agentworkspace/peer');
  await cortex.apply(workspace('peer', { servers }));
  await cortex.kubectl('scale', 'deployment/cortex-operator', '--replicas=1');

  await expect.poll(() => told('peer')).toEqual([expect.stringMatching(/^MemoryInherited/)]);
  const { uid } = (await cortex.get('agentworkspace', 'coder')).metadata;
  await expect
    .poll(async () => JSON.stringify((await cortex.get('pvc', 'ws-coder')).metadata.annotations))
    .toMatch(uid);
  expect([await told('coder'), await told('laptop')]).toEqual([[], []]);
});

test('while memory is down, reset deletes nothing, and an event waits for it', { timeout: 180_000 }, async () => {
  await cortex.kubectl('scale', 'deployment/memory-api', '--replicas=0');
  await expect.poll(() => cortex.list('pods', 'cortex.dev/component=memory-api')).toEqual([]);
  await expect(reset('coder')).rejects.toThrow(/nothing was deleted.*no ready pod.*--keep-memory/);
  expect((await cortex.get('pvc', 'ws-coder')).metadata.deletionTimestamp).toBeUndefined();
  expect(await reset('laptop', '--keep-memory')).toBe('There is nothing to erase of laptop.');
  await makeAgain(laptop);
  await cortex.kubectl('scale', 'deployment/memory-api', '--replicas=1');
  await expect.poll(() => told('laptop'), { timeout: 120_000 }).toEqual([expect.stringMatching(/^MemoryInherited/)]);
});

test('reset erases the volume and the memory, shared entries too, and nothing of others', async () => {
  await expect(command(['workspace', 'reset', 'coder'], 'no\n')).rejects.toThrow(
    /home folder.*2 entries.*1 of them shared.*nothing was deleted/s,
  );
  await expect.poll(() => owners('peer')).toEqual(['coder', 'peer']);
  const before = await told('coder');
  expect(await command(['workspace', 'reset', 'coder'], 'coder\n')).toBe(
    'The volume of coder is deleted.\nThe memory of coder is erased: 2 entries.',
  );
  await restarted('coder');
  expect(await sh('coder', 'ls /workspace')).toBe('');
  expect([await owners('coder'), await owners('peer'), await owners('laptop')]).toEqual([[], ['peer'], ['laptop']]);
  expect(await told('coder')).toEqual(before);

  await cortex.kubectl('delete', 'agentworkspace/laptop');
  expect(await reset('laptop')).toBe('The memory of laptop is erased: 1 entry.');
  await cortex.deploy(laptop);
  expect([await owners('laptop'), await told('laptop')]).toEqual([[], []]);
});

test("reset says so when memory's volume has outlasted an uninstall", async () => {
  await cortex.kubectl('delete', 'deployment/memory-api');
  await expect(reset('nobody')).rejects.toThrow('Memory is not installed, so what its volumes hold stays');
});
