// An `ask` rule with no approvers, through the built command and the official clients.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../testing/clients.ts';
import { fixtureCommand, server, startDev } from '../../testing/cortex.ts';
import { newHome } from '../../testing/home.ts';

vi.setConfig({ testTimeout: 120_000 });

async function start(era = 'legacy', spec = {}) {
  const home = newHome();
  const guardrails = {
    rewriteLoopback: 'elsewhere',
    ask: [{ when: "tool in ['count', 'ask']", message: 'This counts.' }],
  };
  const env = { XDG_STATE_HOME: join(home.path, '.local/state') };
  const dev = await startDev(
    [server('s', { command: fixtureCommand(era), isolation: 'workspace', guardrails, ...spec })],
    { env },
  );
  onTestFinished(dev.stop);
  return { dev, home };
}

test.each(['v1', 'v2 modern'])(
  "a %s client's user sees the arguments as the server will get them, and decides",
  async (kind) => {
    const { dev } = await start('legacy', { timeout: '2s' });
    const [answers, shown] = [['decline', 'cancel', 'accept'], []];
    async function elicit({ message }) {
      shown.push(message);
      // The server's timeout does not run while the user thinks.
      if (answers.length === 1) await sleep(2500);
      return { action: answers.shift(), content: {} };
    }
    await using client = await connect(kind, dev.url, { elicit });
    const count = () => client.text('s_count', { host: 'localhost' });
    expect([await count(), await count(), await count()]).toEqual([
      ...Array(2).fill('The user did not approve this call.'),
      '1',
    ]);
    expect(new Set(shown)).toEqual(new Set(['This counts.\n\nAllow this call of count at s?\n{"host":"elsewhere"}']));
    await dev.says(/s count ok .*decided by the user of local/);
  },
);

test('a call whose server asks a question of its own is approved once', async () => {
  const { dev } = await start('modern');
  const shown = [];
  const elicit = ({ message }) => (shown.push(message), { action: 'accept', content: { answer: 'yes' } });
  await using client = await connect('v2 modern', dev.url, { elicit });
  expect(await client.text('s_ask', { message: 'Well?' })).toContain('yes');
  expect(shown).toEqual([expect.stringContaining('Allow this call'), 'Well?']);
});

test('for a client that cannot be asked, the user decides with cortex approvals', async () => {
  const { dev, home } = await start();
  await using client = await connect('v1', dev.url);
  for (const [flag, answer] of [
    ['--approve', /^1$/],
    ['--deny', /^the user of cortex dev refused this call/],
  ]) {
    const held = client.text('s_count', { text: '\u001B[2J' });
    const [, id] = await dev.says(/approval requested .*approval=(\w+)/, dev.output().length);
    expect((await home.run(['approvals'])).stdout).toMatch(new RegExp(`^${id} +workspace local +s +count +yes`, 'm'));
    expect(await home.run(['approvals', id, flag])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('|   "text": "\\u001b[2J"'),
    });
    expect(await held).toMatch(answer);
  }
});

test("one project's approval is not spent in another", async () => {
  const { dev, home } = await start();
  for (const folder of ['a', 'b']) home.write(`${folder}/file`, '');
  const calls = ['a', 'b'].map((folder) => home.run(['call', 's_count'], { folder }));
  await dev.says(/approval requested[^]*approval requested/);
  const requests = JSON.parse((await home.run(['approvals', '-o', 'json'])).stdout);
  for (const { id, project } of requests)
    await home.run(['approvals', id, project.endsWith('/a') ? '--approve' : '--deny']);
  expect(await Promise.all(calls)).toMatchObject([{ stdout: '1\n' }, { stdout: expect.stringContaining('refused') }]);
});
