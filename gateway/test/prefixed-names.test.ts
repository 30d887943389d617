// Filters and rules that are written with the names that clients show, and those that match nothing.
import { expect, test } from 'vitest';
import { exposedNames } from '../catalogue/names.ts';
import { connect } from '../../testing/clients.ts';
import { server, startDev, workspace } from '../../testing/cortex.ts';
import { library, tool } from '../../testing/servers/shelf.ts';

const LONG = 'a.tool.whose.name.clients.cannot.show';
const SHORTENED = exposedNames('fx', [LONG]).get(LONG)!;
const fx = (spec: object) =>
  server('fx', { ...library({ tools: ['act', 'big', 'fx_own', 'own', LONG].map((name) => tool(name)) }), ...spec });

test("a server's deny holds with the prefixed name, and with the shortened one", async () => {
  await using dev = await startDev([fx({ tools: { deny: ['fx_big', SHORTENED, 'fx_fx_*'] } })]);
  await using client = await connect('v1', dev.url);
  await using alone = await connect('v1', `${dev.origin}/fx/mcp`);
  expect(await client.tools()).toEqual(['fx_act', 'fx_own']);
  await expect(client.call('fx_big')).rejects.toThrow('Unknown tool');
  await expect(alone.call(LONG)).rejects.toThrow('Unknown tool');
  expect(dev.output()).not.toContain('matches no');
});

test("a grant's deny holds with the prefixed name, and its allow opens only the tool of that very name", async () => {
  await using dev = await startDev([
    fx({}),
    ...workspace('denied', { servers: [{ name: '*', tools: { deny: ['*_big', SHORTENED] } }] }),
    ...workspace('allowed', { servers: [{ name: 'fx', tools: { allow: ['fx_own'] } }] }),
  ]);
  await using denied = await connect('v1', dev.url, { as: 'denied' });
  await using allowed = await connect('v1', dev.url, { as: 'allowed' });
  expect(await denied.tools()).toEqual(['fx_act', 'fx_fx_own', 'fx_own']);
  await expect(denied.call('fx_big')).rejects.toThrow('Unknown tool');
  expect(await allowed.tools()).toEqual(['fx_fx_own']);
});

test('a rule holds with the prefixed name, and with the shortened one', async () => {
  const deny = [{ when: `tool == 'fx_big' || tool in ['${SHORTENED}']`, message: 'No.' }];
  await using dev = await startDev([fx({ guardrails: { deny } })]);
  await using client = await connect('v1', dev.url);
  for (const name of ['fx_big', SHORTENED]) expect(await client.text(name)).toBe('No.');
  expect(await client.text('fx_act')).toBe('act');
  expect(dev.output()).not.toContain('matches no');
});

test('cortex dev names each filter, rule and grant that matches nothing, also after a save', async () => {
  const guardrails = { deny: [{ when: "tool == 'bug'" }, { when: "!(tool in ['act', 'fx_big'])" }] };
  const files = (grant: object) => [
    fx({ tools: { allow: ['act', 'fx_big'], deny: ['bog'] }, guardrails }),
    ...workspace('w', { servers: [{ name: 'fy' }, { name: 'f*', ...grant }] }),
  ];
  await using dev = await startDev(files({ tools: { deny: ['act', 'delete_*'] } }));
  const findings = () =>
    dev
      .output()
      .match(/\S+ \S+: \S+ \S+ matches no.*/g)
      ?.sort();
  const first = [
    'AgentWorkspace w: spec.servers[0].name "fy" matches no McpServer',
    'AgentWorkspace w: spec.servers[1].tools.deny[1] "delete_*" matches no tool',
    'McpServer fx: spec.guardrails.deny[0].when "bug" matches no tool',
    `McpServer fx: spec.guardrails.deny[1].when "fx_big" matches no tool: write it without the server's prefix`,
    `McpServer fx: spec.tools.allow[1] "fx_big" matches no tool: write it without the server's prefix`,
    'McpServer fx: spec.tools.deny[0] "bog" matches no tool',
  ];
  expect(findings()).toEqual(first);

  await dev.save(files({ prompts: { allow: ['greet', 'wave'] }, resources: { allow: ['db://users', 'web://*'] } }));
  await dev.says(/matches no resource/);
  expect(findings()?.filter((line) => !first.includes(line))).toEqual([
    'AgentWorkspace w: spec.servers[1].prompts.allow[1] "wave" matches no prompt',
    'AgentWorkspace w: spec.servers[1].resources.allow[1] "web://*" matches no resource',
  ]);
});
