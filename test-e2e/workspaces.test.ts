// The tests follow one workspace through its life, in order. It has an install of its own, which they upgrade.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startModel } from '../testing/servers/model.ts';
import { startGitServer } from '../workspace/testing/git-server.ts';
import { addresses, images, ingress, kubectl, needsLocalNode } from './harness/index.ts';
import { agentsOf } from './install/agents.ts';
import { configMap, install, namespaceOf, secret, stdioFixture, tokenOf, workspace } from './install/index.ts';

const cortex = namespaceOf('agents');
const { command, pod, pods, sh, tools, call, reaches } = agentsOf(cortex);
const settings = {
  host: 'agents.localhost',
  agentImages: { copilot: images.agent, gemini: images.agent, codex: images.codex },
};

const SKILL = '~/.copilot/skills/review/SKILL.md';
const grants = (...allow: string[]) => [{ name: 'fixture', tools: { allow } }];
const coder = workspace('coder', {
  agent: 'copilot',
  // It takes three seconds to stop, and notes its start and its end on the volume.
  command: ['sh', '-c', 'echo start >>~/runs; trap "sleep 3; echo end >>~/runs; exit" TERM; sleep 1d & wait'],
  env: [
    { name: 'PATH', value: '/home/cortex/bin:/usr/local/bin:/usr/bin:/bin' },
    { name: 'API_KEY', valueFrom: { secretKeyRef: { name: 'keys', key: 'api' } } },
  ],
  servers: grants('wait', 'ask'),
  skills: [{ name: 'review', configMap: 'review' }],
  files: [
    { path: '~/.config/tool/key', secret: 'keys', key: 'file' },
    { path: '~/bin', configMap: 'programs' },
  ],
  storage: { size: '2Gi' },
});

const patch = (spec: object, name = 'coder') => cortex.patch(`agentworkspace/${name}`, { spec });
const conditionOf = async (wanted: string) =>
  (await cortex.get('agentworkspace', 'coder')).status.conditions.find(({ type }) => type === wanted);

async function identity(name = 'coder') {
  const { metadata, status } = await pod(name);
  return [metadata.uid, status.containerStatuses[0].restartCount];
}

async function replaced(uid: string, name = 'coder') {
  const ready = async () =>
    (await pods(name)).map((one) => [one.metadata.uid !== uid, one.status.containerStatuses?.[0].ready]);
  await expect.poll(ready).toEqual([[true, true]]);
  await reaches(name, 'Ready');
}

beforeAll(async () => {
  await install({ namespace: cortex.name, settings });
  // The workspaces come before the server that they are granted.
  await cortex.deploy(
    configMap('review', { 'SKILL.md': 'first' }),
    configMap('programs', { copilot: '#!/bin/sh\nread code; echo "$@" $code' }),
    secret('keys', { api: 'old key', file: 'a file' }),
    coder,
    workspace('gem', { agent: 'gemini', servers: grants('wait') }),
    workspace('dex', { agent: 'codex', servers: grants('wait') }),
  );
  await cortex.deploy(stdioFixture('fixture'));
});
afterAll(() => kubectl(['delete', 'namespace', cortex.name, '--wait=false']));

test('with only the injected config, a client in the pod lists exactly its granted tools and calls one', async () => {
  expect((await tools('coder')).sort()).toEqual(['fixture_ask', 'fixture_wait']);
  expect(await call('coder', 'fixture_wait', { ms: 1, label: 'hello' })).toBe('hello');
  expect(
    await sh('coder', `cat ${SKILL}; stat -c ' %a' ~/.config/tool/key; ls /var/run/secrets 2>/dev/null; pwd`),
  ).toBe('first 600\n/workspace');
});

// An agent is told only what its user would tell it on a laptop too: its model, and to ask nothing.
test('Gemini CLI calls a tool', async (context) => {
  needsLocalNode(context);
  const { url, shown } = await startModel('fixture_wait', { ms: 1, label: 'for Gemini' }, addresses.public);
  await sh('gem', `sed -i '1s/{/{"security": {"auth": {"selectedType": "gemini-api-key"}},/' ~/.gemini/settings.json`);
  const login = `GEMINI_API_KEY=scripted GOOGLE_GEMINI_BASE_URL=${url}`;
  const gemini = `${login} gemini --model gemini-2.5-flash --yolo --prompt Call`;
  expect(await command(['workspace', 'shell', 'gem', '--', 'sh', '-c', gemini])).toContain('Done');
  expect(JSON.stringify(shown.result)).toContain('for Gemini');
});

test.for([
  ['calls a tool', 'fixture_wait', { ms: 1, label: 'for Codex' }, 'for Codex'],
  ['runs a command', 'exec_command', { cmd: 'echo $((6 * 7)) >answer; cat /workspace/answer' }, 'Output:\\n42'],
] as const)('Codex %s', async ([, tool, args, result], context) => {
  needsLocalNode(context);
  const { url, shown } = await startModel(tool, args, addresses.public);
  const provider = `model_providers.scripted={ name = "Scripted", base_url = "${url}/v1", wire_api = "responses" }`;
  const told = ['approval_policy=never', 'model=scripted', 'model_provider=scripted', provider].flatMap((one) => [
    '--config',
    one,
  ]);
  await command(['workspace', 'shell', 'dex', '--', 'codex', 'exec', '--skip-git-repo-check', ...told, 'Call']);
  expect(JSON.stringify(shown.result)).toContain(result);
});

test('status shows both kinds, and the tools behind a digest; connect prints a config that works', async () => {
  const overview = await command(['status']);
  expect(overview).toMatch(/^fixture +True +Ready +\d+ +http:\/\/agents.localhost\/fixture\/mcp$/m);
  expect(overview).toMatch(/^coder +True +Ready +1 /m);
  const review = await command(['status', 'fixture']);
  expect(review).toContain('"name": "wait"');
  expect(review).toContain(`Digest: ${(await cortex.get('mcpserver', 'fixture')).status.toolsDigest}`);
  await expect(command(['status', 'nope'])).rejects.toThrow('there is no McpServer "nope" in namespace agents');

  const { url, headers } = JSON.parse(await command(['connect', 'gem', '--client=vscode'])).servers.cortex;
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' });
  const init = { method: 'POST', headers: { ...headers, 'content-type': 'application/json' }, body };
  expect(await (await ingress.fetch(new URL('/sse', url), init)).text()).toContain('fixture_wait');
});

test("auth runs the agent's login in its pod, with this terminal's input", async () => {
  expect(await command(['workspace', 'auth', 'coder'], '1234\n')).toBe('login --device-code 1234');
});

test('skills, grants, a rotated token and an upgrade restart no agent, and status says what waits', async () => {
  const [before, oldToken] = [await identity(), await tokenOf(cortex, 'coder')];
  await sh('coder', `sed -i '1s/{/{"mine": 1,/' ~/.copilot/mcp-config.json`);
  await install({ namespace: cortex.name, settings, image: images.cortexNext });
  await expect.poll(() => conditionOf('UpToDate')).toMatchObject({ status: 'False', reason: 'RestartPending' });

  await cortex.apply([
    configMap('review', { 'SKILL.md': 'second' }),
    secret('keys', { api: 'new key', file: 'a file' }),
  ]);
  await patch({ servers: grants('wait'), skills: [...coder.spec.skills, { name: 'added', configMap: 'review' }] });
  await cortex.kubectl('delete', 'secret/ws-coder');
  await expect.poll(() => tokenOf(cortex, 'coder')).not.toBe(oldToken);
  const placed = () => sh('coder', `cat ${SKILL} ~/.copilot/skills/added/SKILL.md ~/.copilot/mcp-config.json`);
  const token = await tokenOf(cortex, 'coder');
  await expect
    .poll(placed, { interval: 1000, timeout: 100_000 })
    .toMatch(new RegExp(`^secondsecond.*"mine": 1.*${token}`, 's'));
  expect(await tools('coder')).toEqual(['fixture_wait']);
  const headers = { authorization: `Bearer ${oldToken}` };
  expect((await ingress.fetch('http://agents.localhost/mcp', { method: 'POST', headers })).status).toBe(401);

  await cortex.kubectl('scale', 'deployment/ws-coder', '--replicas=2');
  await expect.poll(async () => (await cortex.get('deployment', 'ws-coder')).spec.replicas).toBe(1);
  await expect.poll(() => pods('coder')).toHaveLength(1);
  expect(await identity()).toEqual(before);
  expect((await reaches('coder', 'Ready')).status).toBe('True');
});

test('after its pod is deleted the files are there, what waited applies, and two agents never ran at once', async () => {
  await sh('coder', 'echo home >~/note; echo work >/workspace/note');
  const { metadata } = await pod('coder');
  await cortex.kubectl('delete', 'pod', metadata.name, '--wait=false');
  await replaced(metadata.uid);
  expect(await sh('coder', 'cat ~/note /workspace/note; echo $API_KEY')).toBe('home\nwork\nnew key');
  expect(await sh('coder', 'cat ~/runs')).toMatch(/^(start\nend\n)+start$/);
  expect((await pod('coder')).spec.initContainers[0].image).toBe(images.cortexNext);
  expect(await conditionOf('UpToDate')).toBeUndefined();
});

test('files survive a suspend, and deleting and applying the resource again', async () => {
  await patch({ suspend: true });
  await reaches('coder', 'Suspended');
  expect(await pods('coder')).toEqual([]);
  await patch({ suspend: false });
  await reaches('coder', 'Ready');
  expect(await sh('coder', 'cat ~/note /workspace/note')).toBe('home\nwork');

  const { uid } = (await pod('coder')).metadata;
  await cortex.kubectl('delete', 'agentworkspace/coder');
  await expect.poll(() => cortex.exists('deployment/ws-coder')).toBe(false);
  await cortex.apply(workspace('coder', { ...coder.spec, storage: undefined }));
  await replaced(uid);
  expect(await sh('coder', 'cat ~/note /workspace/note')).toBe('home\nwork');
  expect(await sh('coder', 'cat ~/runs')).toMatch(/^(start\nend\n)+start$/);
  expect((await cortex.get('pvc', 'ws-coder')).spec.resources.requests.storage).toBe('2Gi');
});

test('a clone never overwrites local changes, and a change of a pod field restarts the agent', async (context) => {
  needsLocalNode(context);
  using origin = await startGitServer(addresses.public, 'git password');
  origin.commit({ note: 'theirs', README: 'one' });
  await cortex.apply(secret('git', { token: 'git password' }));
  const git = { url: origin.url, secretRef: { name: 'git' }, name: 'A "B" Coder', email: 'coder@example.com' };
  await sh('gem', 'echo work >note');
  const restart = async (value: string) => {
    const { uid } = (await pod('gem')).metadata;
    await patch({ git, env: [{ name: 'ROUND', value }] }, 'gem');
    await replaced(uid, 'gem');
  };
  await restart('1');
  await expect.poll(() => sh('gem', 'cat note README; git status --short')).toBe('work\none M note');
  await sh('gem', 'git commit -qam Mine && echo edited >README');

  origin.commit({ README: 'two' });
  await restart('2');
  expect(await sh('gem', 'cat README; git log -1 --format=%an; git fetch -q; git show origin/main:README')).toBe(
    'edited\nA "B" Coder\ntwo',
  );
});

test('reset asks first, and then leaves an empty volume', async () => {
  await expect(command(['workspace', 'reset', 'coder'], 'yes\n')).rejects.toThrow('nothing was deleted');
  expect(await command(['workspace', 'shell', 'coder'], 'cat note')).toBe('work');
  const { uid } = (await pod('coder')).metadata;
  expect(await command(['workspace', 'reset', 'coder'], 'coder\n')).toBe('The volume of coder is deleted.');
  await replaced(uid);
  expect(await sh('coder', `ls /workspace; cat ~/runs ${SKILL}`)).toBe('start\nsecond');
});

test("status names what holds a pod up, and a stranger's claim is not taken over", async () => {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  await cortex.apply([
    { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'ws-taken' }, spec },
    workspace('taken', { agent: 'copilot' }),
    workspace('unskilled', { agent: 'copilot', skills: [{ name: 'x', configMap: 'absent' }] }),
    workspace('gitless', { image: images.cortex, git: { url: 'https://git.invalid/app' } }),
  ]);
  expect((await reaches('taken', 'NameConflict')).message).toContain('PersistentVolumeClaim "ws-taken"');
  expect((await reaches('unskilled', 'ConfigMapMissing')).message).toBe('ConfigMap "absent" does not exist');
  expect((await reaches('gitless', 'ProcessExited')).message).toContain('cannot be cloned: the image has no git');
  await expect(command(['workspace', 'reset', 'taken', '--yes'])).rejects.toThrow('there is no volume of a workspace');
  await expect(command(['workspace', 'auth', 'gitless'])).rejects.toThrow('has no spec.agent');
  await expect(cortex.apply(workspace('podless', { ports: [{ port: 80 }] }))).rejects.toThrow('ports needs a pod');
});
