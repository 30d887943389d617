// Guardrails in the settings and on a workspace, beside a server's own, through the built command.
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../testing/clients.ts';
import { REPOSITORY, cortex, fixtureCommand, server, startDev, workspace } from '../../testing/cortex.ts';
import { newHome } from '../../testing/home.ts';
import { startIssuer } from '../../testing/servers/issuer.ts';
import { modern, post, toolCall } from '../../testing/wire.ts';

vi.setConfig({ testTimeout: 120_000 });

const shop = [process.execPath, join(REPOSITORY, 'testing/servers/shop.ts')];
const command = fixtureCommand('legacy');
const all = { servers: [{ name: '*' }] };
const settings = (guardrails) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'cortex-settings' },
  data: { guardrails: typeof guardrails === 'string' ? guardrails : JSON.stringify(guardrails) },
});

test('one rule in the settings denies destructive tools to one group at a later server, also through tool search', async () => {
  using issuer = await startIssuer();
  const files = [
    settings({
      deny: [{ when: "annotations.destructiveHint && 'interns' in user.groups", message: 'Interns only read.' }],
    }),
    ...workspace('team', { ...all, oidc: { groups: ['interns', 'staff'] }, toolSearch: true }),
  ];
  await using dev = await startDev(files, { args: ['--oidc-issuer', issuer.issuer] });
  await dev.save([...files, server('shop', { command: shop })]);
  await dev.says(/shop: 2 tools/);
  async function call(group, name, given) {
    const headers = await issuer.headersOf('ada', dev.origin, { groups: [group] });
    return (await post(dev.url, ...modern(toolCall(name, given), {}, headers))).result.content[0].text;
  }
  const refund = { order: 1, amount: 2 };
  expect(await call('interns', 'shop_refund', refund)).toBe('Interns only read.');
  expect(await call('interns', 'cortex_call_tool', { name: 'shop_refund', arguments: refund })).toBe(
    'Interns only read.',
  );
  expect(await call('interns', 'shop_find_orders', { customer: 'a' })).toContain('orders');
  expect(await call('staff', 'shop_refund', refund)).toContain('refunded');
  await dev.says(/shop refund denied \(denied by settings.deny\[0\]\)/);
});

test("a workspace's rules and redaction hold for it alone, add to the server's, and follow a save", async () => {
  const own = { deny: [{ when: "server == 's' && tool == 's_count'" }], redactSecrets: true };
  const files = (guardrails) => [
    server('s', { command, guardrails: { deny: [{ when: "tool == 'big'" }] } }),
    ...workspace('a', { ...all, guardrails }),
    ...workspace('b'),
  ];
  await using dev = await startDev(files(own));
  await using a = await connect('v1', dev.url, { as: 'a' });
  await using b = await connect('v1', dev.url, { as: 'b' });
  const label = `ghp_${'a1B2'.repeat(9)}`;
  const answers = async (client) => [
    await client.text('s_count'),
    await client.text('s_big'),
    await client.text('s_wait', { ms: 0, label }),
  ];
  const denied = (by) => `This call is denied by the rule ${by}.`;
  expect(await answers(a)).toEqual([denied('workspace.deny[0]'), denied('deny[0]'), '[REDACTED]']);
  expect(await answers(b)).toEqual(['1', denied('deny[0]'), label]);
  await dev.save(files(undefined));
  await expect.poll(() => a.text('s_count')).toBe('1');
});

test('a dry run names the rule that would decide, and runs nothing', async () => {
  const home = newHome();
  const guardrails = {
    deny: [{ when: "tool == 'exit'", message: 'No.' }],
    ask: [{ when: "tool != 'count'", message: 'Sure?' }],
  };
  const env = { XDG_STATE_HOME: join(home.path, '.local/state') };
  const dev = await startDev([settings(guardrails), server('s', { command })], { env });
  onTestFinished(dev.stop);
  const dry = (tool) => home.run(['call', '--dry-run', tool]);
  expect(await dry('s_exit')).toMatchObject({
    code: 1,
    stdout: 'This call would be denied.\n  settings.deny[0]: No.\n',
  });
  expect((await dry('s_big')).stdout).toBe('This call would need approval.\n  settings.ask[0]: Sure?\n');
  expect(await dry('s_count')).toMatchObject({ code: 0, stdout: 'This call would be allowed.\n' });
  expect((await home.run(['call', 's_count'])).stdout).toBe('1\n');
  expect((await home.run(['approvals'])).stdout).toBe('No call waits for approval.\n');
});

test.each([
  [settings('deny: [{when: "tool =="}]'), 'guardrails.deny[0].when does not compile'],
  [settings('ask:\n  - when: ! has(args.path)'), 'put the value in quotes'],
  [settings('ask:\n  - when: !has(args.path)'), 'put the value in quotes'],
  [
    workspace('a', { guardrails: { ask: [{ when: 'annotations.destructive' }] } })[0],
    'spec.guardrails.ask[0].when: does not compile',
  ],
])('validate and dev refuse a broken rule outside a server: %#', async (file, said) => {
  for (const words of [['validate'], ['dev', '--port', '0']])
    expect(await cortex([...words, '-f', '-'], JSON.stringify(file))).toEqual({
      code: 1,
      output: expect.stringContaining(said),
    });
});
