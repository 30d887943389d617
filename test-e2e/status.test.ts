// On real pods, status names the real cause, and mends by itself.
import { beforeAll, expect, test } from 'vitest';
import { images, killContainer, needsLocalNode, registry, type Stored } from './harness/index.ts';
import {
  callText,
  connectAs,
  FIXTURE,
  fromSecret,
  httpFixture,
  secret,
  server,
  sharedInstall,
  stdioFixture,
  workspace,
} from './install/index.ts';

const cortex = sharedInstall();
const PASSWORD = 'correct-horse-battery-staple';

const script = (source: string, spec: object) => ({ image: images.node, command: ['node', '-e', source], ...spec });

const CRASH = 'console.error("starting"); console.error("login failed for " + process.env.PASSWORD); process.exit(7)';
const withPassword = { env: [{ name: 'PASSWORD', ...fromSecret('database', 'password') }] };

const FAULTS: Record<string, [spec: object, reason: string, words: RegExp]> = {
  'no-image': [
    { image: 'localhost/absent:1', port: 3000 },
    'ImagePullFailed',
    /image "localhost\/absent:1" cannot be pulled/,
  ],
  'http-crash': [
    script(CRASH, { port: 3000, ...withPassword }),
    'ProcessExited',
    /code 7: starting\nlogin failed for \*\*\*$/,
  ],
  'stdio-crash': [script(CRASH, withPassword), 'ProcessExited', /login failed for \*\*\*/],
  greedy: [
    script('for (const held = []; held.length < 100; ) held.push(Buffer.alloc(1e7, 1))', {
      port: 3000,
      resources: { limits: { memory: '64Mi' } },
    }),
    'OOMKilled',
    /ran out of memory at 64Mi/,
  ],
  giant: [
    { image: images.node, port: 3000, resources: { requests: { cpu: 4000 } } },
    'Unschedulable',
    /Insufficient cpu/,
  ],
  // The pod's policy drops its packets to the test registry, whose address is private.
  'no-mirror': [
    { command: ['npx', '-y', 'any'] },
    'Unreachable',
    /^check that spec.egress allows .*npx cannot reach its registry: no answer comes from [\d.]+:4873/,
  ],
  'wrong-mirror': [
    { command: ['npx', '-y', '--registry=http://mirror.invalid', 'any'] },
    'ProcessExited',
    /^check that spec.egress allows .*npm error .*mirror.invalid/s,
  ],
  website: [script('http.createServer((_, reply) => reply.end("<html>")).listen(3000)', { port: 3000 }), 'NotMcp', /./],
};

beforeAll(async () => {
  await registry();
  await cortex.kubectl('delete', 'networkpolicy/e2e-registry', '--ignore-not-found');
  const guarded = [
    ...FIXTURE,
    '--era=legacy',
    '--transport=http',
    '--host=0.0.0.0',
    '--port=3000',
    '--require-header=authorization:Bearer right',
  ];
  await cortex.apply([
    secret('database', { password: PASSWORD }),
    secret('upstream', { token: 'wrong-token' }),
    workspace('laptop'),
    httpFixture('guarded', {
      command: guarded,
      headers: [{ name: 'Authorization', prefix: 'Bearer ', ...fromSecret('upstream', 'token') }],
    }),
    stdioFixture('lacking', { env: [{ name: 'KEY', ...fromSecret('late', 'key') }] }),
    ...Object.entries(FAULTS).map(([name, [spec]]) => server(name, spec)),
  ]);
});

test('a missing Secret, then a missing key, and Ready once both are there', async () => {
  expect((await cortex.reaches('lacking', 'SecretMissing')).message).toBe('Secret "late" does not exist');
  const { conditions } = (await cortex.get('mcpserver', 'lacking')).status;
  expect(conditions.map(({ type, status }: Stored) => `${type}=${status}`)).toEqual([
    'Ready=False',
    'Reconciling=True',
  ]);
  await cortex.apply(secret('late', { other: 'value' }));
  await expect.poll(async () => (await cortex.condition('lacking')).message).toBe('Secret "late" has no key "key"');
  await cortex.apply(secret('late', { key: 'value' }));
  await cortex.ready('mcpserver/lacking');
  await expect
    .poll(async () => (await cortex.events('lacking')).map(({ type, reason }) => `${type} ${reason}`).sort())
    .toEqual(['Normal Ready', 'Warning SecretMissing']);
});

test.for(Object.entries(FAULTS))('%s is not Ready, and says why', async ([name, [, reason, words]]) => {
  expect(await cortex.reaches(name, reason)).toMatchObject({ status: 'False', message: expect.stringMatching(words) });
});

test("no status and no event holds a Secret's value", async () => {
  const everything = await cortex.kubectl('get', 'mcpservers,events', '--output=json');
  expect(everything).toContain('login failed for');
  expect(everything).not.toMatch(new RegExp(`${PASSWORD}|wrong-token`));
  await cortex.kubectl('delete', 'mcpserver', ...Object.keys(FAULTS));
});

test("an upstream's 401 is named, and a new credential mends it with no restart", async () => {
  expect((await cortex.reaches('guarded', 'Unauthorized')).message).toContain('401');
  const [before] = await cortex.pods('guarded');
  await cortex.apply(secret('upstream', { token: 'right\n' }));
  await cortex.ready('mcpserver/guarded', 'agentworkspace/laptop');
  await using client = await connectAs(cortex, 'laptop');
  expect(JSON.parse(await callText(client, 'guarded_whoami')).headers.authorization).toBe('Bearer right');
  expect(await cortex.pods('guarded')).toMatchObject([
    { metadata: { uid: before.metadata.uid }, status: { containerStatuses: [{ restartCount: 0 }] } },
  ]);
});

test('tools that differ from their pin stall the server, until the new digest is pinned', async () => {
  const { toolsDigest } = (await cortex.get('mcpserver', 'guarded')).status;
  await cortex.patch('mcpserver/guarded', { spec: { tools: { pin: `sha256:${'0'.repeat(64)}` } } });
  expect((await cortex.reaches('guarded', 'ToolsChanged')).message).toContain(toolsDigest);
  expect((await cortex.get('mcpserver', 'guarded')).status).toMatchObject({
    tools: 0,
    conditions: [{ status: 'False' }, { type: 'Stalled' }],
  });
  await cortex.patch('mcpserver/guarded', { spec: { tools: { pin: toolsDigest } } });
  await cortex.ready('mcpserver/guarded');
});

test('Ready goes false when the pod dies, and true again by itself', async (context) => {
  needsLocalNode(context);
  const since = (await cortex.condition('guarded')).lastTransitionTime;
  const [pod] = await cortex.pods('guarded');
  await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(since) + 1000);
  await killContainer(pod.metadata.name, cortex.name);
  await expect.poll(async () => (await cortex.condition('guarded')).lastTransitionTime).not.toBe(since);
  await cortex.ready('mcpserver/guarded');
  expect((await cortex.events('guarded')).map(({ reason }) => reason)).toContain('ProcessExited');
});

test('a generation that cannot start is not Ready, though the pods before it still serve', async () => {
  await cortex.patch('mcpserver/guarded', { spec: { image: 'localhost/absent:2' } });
  expect((await cortex.reaches('guarded', 'ImagePullFailed')).status).toBe('False');
  await using client = await connectAs(cortex, 'laptop');
  expect(await callText(client, 'guarded_wait', { ms: 1, label: 'served' })).toBe('served');
});
