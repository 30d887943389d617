// tools.overrides: another name, another description, and arguments that no caller can set.
import { expect, test } from 'vitest';
import { connect, type Loose } from '../../testing/clients.ts';
import { server, startDev, workspace } from '../../testing/cortex.ts';
import { scripted } from '../../testing/servers/odd-servers.ts';

const properties = { repo_name: { type: 'string' }, title: { type: 'string' }, RepoName: { type: 'string' } };
const TOOLS = ['create_issue', 'file', 'other'].map((name) => ({
  name,
  description: 'Its own words.',
  inputSchema: { type: 'object', properties, required: ['repo_name', 'title'] },
}));
const command = scripted(`
  if (method === 'tools/list') return send(id, { result: { tools: ${JSON.stringify(TOOLS)} } });
  if (method === 'tools/call') return send(id, { result: { content: [{ type: 'text', text: JSON.stringify(params) }] } })`);
const overrides = [{ name: 'create_issue', as: 'file', description: 'File a bug.', arguments: { repo_name: 'app' } }];
const git = (spec: object = {}) => server('git', { command, tools: { overrides }, ...spec });

test.for([
  ['', 'git_'],
  ['/git', ''],
])('at %s/mcp a tool has only its new name, and its fixed argument is added', async ([path, prefix]) => {
  await using dev = await startDev([git()]);
  await using client = await connect('v1', `${dev.origin}${path}/mcp`);
  const { tools } = await client.sdk.listTools();
  expect(tools.map(({ name }: Loose) => name)).toEqual([`${prefix}file`, `${prefix}other`]);
  expect(tools[0]).toMatchObject({ description: 'File a bug.', inputSchema: { required: ['title'] } });
  expect(Object.keys(tools[0].inputSchema.properties)).toEqual(['title', 'RepoName']);
  const given = { title: 'A', RepoName: 'listed' };
  expect(await client.json(`${prefix}file`, given)).toMatchObject({
    name: 'create_issue',
    arguments: { ...given, repo_name: 'app' },
  });
  await expect(client.call(`${prefix}create_issue`)).rejects.toThrow('Unknown tool');
  for (const key of ['repo_name', 'REPO_NAME', 'repoName', 'repo-name', 'repo_name\0x', 'ｒepo_name']) {
    expect(await client.text(`${prefix}file`, { [key]: 'secrets' })).toContain('is fixed');
  }
  expect(dev.output()).toContain('an override gives another tool the name');
});

test("grants and rules keep to the server's own name, and rules see the fixed value", async () => {
  const deny = [{ when: "tool == 'create_issue' && args.repo_name == 'app' && args.title == 'B'", message: 'No.' }];
  await using dev = await startDev([
    git({ guardrails: { deny } }),
    ...workspace('own', { servers: [{ name: 'git', tools: { allow: ['create_issue'] } }], toolSearch: true }),
    ...workspace('shown', { servers: [{ name: 'git', tools: { allow: ['file'] } }] }),
  ]);
  await using own = await connect('v1', dev.url, { as: 'own' });
  await using shown = await connect('v1', dev.url, { as: 'shown' });
  expect(await shown.tools()).toEqual([]);
  const call = (args: object) => own.text('cortex_call_tool', { name: 'git_file', arguments: args });
  expect([await call({ title: 'B' }), await call({ repo_name: 'x' })]).toEqual([
    'No.',
    expect.stringContaining('is fixed'),
  ]);
});

test('a saved override reaches a client that listens, and one that matches nothing is named', async () => {
  await using dev = await startDev([git()]);
  await using client = await connect('v1', dev.url);
  await client.tools();
  await dev.save([
    git({
      tools: {
        overrides: [
          { name: 'git_file', as: 'a' },
          { name: 'other', arguments: { repo: 'app' } },
        ],
      },
    }),
  ]);
  await expect.poll(() => client.heard.map(({ method }) => method)).toContain('notifications/tools/list_changed');
  await dev.says(/overrides\[0\].name "git_file" matches no tool: write it without/);
  await client.tools();
  await dev.says(/has no argument \\?"repo\\?", which its override fixes/);
});
