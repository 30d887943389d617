// stdio servers: what keeps workspaces apart, and how processes begin and end.
import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startFixture } from '../../testing/fixture.ts';
import { connect, type Loose } from '../../testing/clients.ts';
import { fixtureCommand, secret, server, startAdapter, startDev, workspace } from '../../testing/cortex.ts';

/** A zombie that nobody has reaped yet counts as ended. */
function alive(pid: number) {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

const SPECS: Record<string, () => Promise<object>> = {
  stdio: async () => ({ command: fixtureCommand('legacy') }),
  adapted: () => startAdapter(fixtureCommand('legacy')).then(urlOf),
  http: () => startFixture(['--era', 'legacy']).then(urlOf),
};

function urlOf(running: Loose) {
  onTestFinished(() => running.stop());
  return { url: running.url };
}

describe.each(Object.keys(SPECS))('a %s server', (kind) => {
  test("keeps one workspace's state, tools, log lines and questions from another", async () => {
    await using dev = await startDev([
      server('s', { ...(await SPECS[kind]!()), isolation: 'workspace' }),
      ...workspace('a'),
      ...workspace('b'),
    ]);
    const elicit = (as: string) => ({
      as,
      elicit: ({ message }: Loose) => ({ action: 'accept', content: { answer: `${as}:${message}` } }),
    });
    await using a = await connect('v1', dev.url, elicit('a'));
    await using b = await connect('v1', dev.url, elicit('b'));
    await using alsoA = await connect('v2 modern', dev.url, elicit('a'));
    expect([await a.text('s_count'), await b.text('s_count'), await alsoA.text('s_count')]).toEqual(['1', '1', '2']);

    const answers = await Promise.all([a.text('s_ask', { message: 'first' }), b.text('s_ask', { message: 'second' })]);
    expect(answers).toEqual([expect.stringContaining('a:first'), expect.stringContaining('b:second')]);

    await a.call('s_add_tool', { name: 'of_a' });
    await expect.poll(() => a.tools()).toContain('s_of_a');
    expect(await a.text('s_of_a')).toBe('of_a');
    await a.call('s_log_later', { text: 'for a', ms: 100 });
    await expect.poll(() => a.heard.map(({ params }) => params?.data)).toContain('for a');
    expect(await alsoA.tools()).toContain('s_of_a');
    expect(await b.tools()).not.toContain('s_of_a');
    expect(b.heard).toEqual([]);
  });
});

test('a shared process serves all workspaces, and what it says outside a call reaches none', async () => {
  const spec = { command: fixtureCommand('legacy'), isolation: 'shared' };
  await using dev = await startDev([server('s', spec), ...workspace('a'), ...workspace('b')]);
  await using a = await connect('v1', dev.url, { as: 'a' });
  await using b = await connect('v1', dev.url, { as: 'b' });
  expect([await a.text('s_count'), await b.text('s_count')]).toEqual(['1', '2']);
  await a.call('s_log_later', { text: 'of a', ms: 50 });
  await b.call('s_wait', { ms: 400, label: 'meanwhile' });
  expect([...a.heard, ...b.heard]).toEqual([]);
  expect(Object.keys((await a.json('s_whoami')).capabilities)).toEqual(['extensions']);
});

test('at the cap a call is refused with the reason, and an idle process ends with its group to make room', async () => {
  const spec = { command: fixtureCommand('legacy'), processes: { max: 1, idleTimeout: '1s' } };
  await using dev = await startDev([server('s', spec), ...workspace('a'), ...workspace('b')]);
  await using a = await connect('v1', dev.url, { as: 'a' });
  await using b = await connect('v1', dev.url, { as: 'b' });
  const pids = [(await a.json('s_whoami')).pid, await a.json('s_spawn_child')];
  // It outlasts the idle time.
  const busy = a.text('s_wait', { ms: 2000, label: 'kept' });
  await expect(b.call('s_count')).rejects.toThrow('all 1 of its processes are in use');
  expect(await b.tools()).toContain('s_count');
  expect(await busy).toBe('kept');

  await expect.poll(() => pids.filter(alive)).toEqual([]);
  expect(await b.text('s_count')).toBe('1');
});

test.runIf(process.platform === 'linux')('one process is kept warm, and the next workspace gets it', async () => {
  await using dev = await startDev([
    server('s', { command: fixtureCommand('legacy'), isolation: 'workspace' }),
    ...workspace('a'),
  ]);
  const { pid } = dev.child;
  const servers = () =>
    readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8')
      .trim()
      .split(' ')
      .filter((child) => readFileSync(`/proc/${child}/cmdline`, 'utf8').includes('fixture'))
      .map(Number);
  const warm = servers();
  await using a = await connect('v1', dev.url, { as: 'a' });
  expect([(await a.json('s_whoami')).pid]).toEqual(warm);
  await expect.poll(servers).toHaveLength(2);
});

test('a banner, death by the probe, silence at the probe and a flood on stderr do no harm', async () => {
  const quirks = ['banner', 'exit-on-discover', 'silent-on-discover'];
  await using dev = await startDev(
    quirks.map((quirk) => server(quirk, { command: fixtureCommand('legacy', `--${quirk}`) })),
  );
  await using client = await connect('v2 modern', dev.url);
  await client.call('banner_flood_stderr', { bytes: 50_000_000 });
  for (const quirk of quirks) expect(await client.text(`${quirk}_count`)).toBe('1');
});

test('a process that dies fails its calls, runs none of them again, and is replaced each time', async () => {
  await using dev = await startDev([server('s', { command: fixtureCommand('legacy') })]);
  await using client = await connect('v1', dev.url);
  for (let deaths = 0; deaths < 3; deaths++) {
    const calls = await Promise.allSettled([
      client.call('s_wait', { ms: 20_000, label: 'lost' }),
      client.sdk.ping().then(() => client.call('s_exit')),
    ]);
    expect(calls).toMatchObject(Array(2).fill({ reason: { message: expect.stringContaining('exited with code 3') } }));
    expect((await client.json('s_history')).calls).toEqual(['history']);
  }
});

test.each(['SIGTERM', 'SIGKILL'] as const)('no child outlives a Cortex that gets %s', async (signal) => {
  await using dev = await startDev([server('s', { command: fixtureCommand('legacy', '--ignore-stdin-end') })]);
  await using client = await connect('v2 modern', dev.url);
  const pids = [(await client.json('s_whoami')).pid, await client.json('s_spawn_child')];
  expect(pids.filter(alive)).toHaveLength(2);
  await dev.kill(signal);
  await expect.poll(() => pids.filter(alive)).toEqual([]);
});

test('a child gets its own variables and a minimal environment', async () => {
  const from = (name: string, key: string) => ({ secretKeyRef: { name, key } });
  const env = [
    { name: 'FILED', valueFrom: from('filed', 'key') },
    { name: 'OUTER', valueFrom: from('absent', 'OUTER_KEY') },
    { name: 'JOINED', value: '$(FILED)/$(P_key)/$$(FILED)/$(NONE)' },
  ];
  const spec = { command: fixtureCommand('legacy'), env, envFrom: [{ prefix: 'P_', secretRef: { name: 'filed' } }] };
  await using dev = await startDev([server('s', spec), secret('filed', { key: 'a' })], {
    env: { OUTER_KEY: 'b', UNRELATED: 'c' },
  });
  await using client = await connect('v1', dev.url);
  const seen = (await client.json('s_whoami')).env;
  expect(seen).toMatchObject({ FILED: 'a', OUTER: 'b', JOINED: 'a/a/$(FILED)/$(NONE)', PATH: process.env.PATH });
  expect(Object.keys(seen).join()).not.toMatch(/UNRELATED|OUTER_KEY/);
});
