// `cortex init` and `connect`, in a home with the configs of four agents.
import { existsSync, globSync, lstatSync, renameSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { expect, test, vi } from 'vitest';
import { connect } from '../../testing/clients.ts';
import { CONFIGS, KEYS } from '../../testing/configs.ts';
import { newHome } from '../../testing/home.ts';
import { freePort } from '../../testing/port.ts';
import { valueAt } from '../../workspace/client-config.ts';
import { CLIENT_NAMES } from '../clients/entry.ts';

vi.setConfig({ testTimeout: 120_000 });

const resourcesIn = (home) => globSync('*.yaml', { cwd: join(home.path, '.config/cortex') }).sort();
const textsIn = (home) => Object.keys(CONFIGS).map(home.read);

test('it moves the servers, and each then runs as it did, with no key in a resource or on the screen', async () => {
  const [home, port] = [newHome(CONFIGS), String(await freePort())];
  const { code, stdout } = await home.run(['init', '--yes', '--port', port], { env: { FROM_SHELL: KEYS.shell } });
  expect(code).toBe(0);
  expect(resourcesIn(home)).toEqual([
    'docs.yaml',
    'files-shop.yaml',
    'files.yaml',
    'notes.yaml',
    'old.yaml',
    'tracker.yaml',
  ]);
  const shown = [stdout, ...resourcesIn(home).map((file) => home.read(`.config/cortex/${file}`))].join();
  expect(Object.values(KEYS).filter((key) => shown.includes(key))).toEqual([]);
  expect(statSync(join(home.path, '.local/state/cortex/keys.json')).mode & 0o777).toBe(0o600);
  expect(stdout).toMatch(/These stay where they are:\n.*search: not imported: export SEARCH_TOKEN/);

  const cursor = home.read('.cursor/mcp.json');
  expect([Object.keys(parse(cursor).mcpServers), cursor.includes('// mine'), cursor[0]]).toEqual([
    ['search', 'cortex'],
    true,
    '\uFEFF',
  ]);
  expect(home.read('.codex/config.toml')).toMatch(/^# my model\nmodel = "a"\n(?![^]*tracker)[^]*mcp_servers.cortex/);
  const claude = JSON.parse(home.read('.claude.json'));
  expect([
    Object.keys(claude.mcpServers),
    claude.projects[join(home.path, 'shop')].mcpServers,
    claude.numStartups,
  ]).toEqual([['cortex'], {}, 7]);

  await using client = await connect('v1', {
    ...claude.mcpServers.cortex,
    cwd: join(home.path, 'shop'),
    env: home.env,
  });
  expect((await client.json('notes_whoami')).env).toMatchObject({ NOTES_API_KEY: KEYS.notes, LOG_LEVEL: 'debug' });
  expect((await client.json('tracker_whoami')).env).toMatchObject({
    TRACKER_TOKEN: KEYS.tracker,
    FROM_SHELL: KEYS.shell,
  });
  expect(await client.json('docs_whoami')).toMatchObject({ cwd: join(home.path, 'shop'), env: { REGION: 'eu' } });
  expect((await client.json('files-shop_whoami')).cwd).toBe(join(home.path, 'shop'));
  expect((await client.tools()).filter((name) => /^old_|^files_|^notes_exit$/.test(name))).toEqual([]);

  expect((await home.run(['init', '--yes', '--port', port])).stdout).toContain('Nothing was changed.');
});

test('it changes only what the user agrees to, and nothing when nobody answers', async () => {
  const home = newHome(CONFIGS);
  const before = textsIn(home);
  for (const input of ['', 'n\n'])
    expect((await home.run(['init'], { input })).stdout).toContain('Nothing was changed.');
  expect([textsIn(home), existsSync(join(home.path, '.config/cortex'))]).toEqual([before, false]);
  await home.run(['init'], { input: '\ny\nn\nn\nn\n' });
  expect(Object.keys(CONFIGS).filter((file, at) => home.read(file) !== before[at])).toEqual(['.claude.json']);
});

test('undo gives back each config, with what its agent has written since, and keeps a resource that was edited', async () => {
  const home = newHome(CONFIGS);
  renameSync(join(home.path, '.cursor/mcp.json'), join(home.path, 'dotfile'));
  symlinkSync('../dotfile', join(home.path, '.cursor/mcp.json'));
  const before = textsIn(home);
  await home.run(['init', '--yes']);
  expect(lstatSync(join(home.path, '.cursor/mcp.json')).isSymbolicLink()).toBe(true);
  expect((await home.run(['init', '--undo'])).code).toBe(0);
  expect([textsIn(home), resourcesIn(home)]).toEqual([before, []]);
  expect(home.read('.local/state/cortex/keys.json')).not.toContain(KEYS.notes);

  const claude = JSON.parse(home.read('.claude.json'));
  await home.run(['init', '--yes']);
  home.write('.claude.json', { ...JSON.parse(home.read('.claude.json')), numStartups: 8 });
  home.write('.config/cortex/notes.yaml', `# mine\n${home.read('.config/cortex/notes.yaml')}`);
  await home.run(['init', '--undo']);
  expect([JSON.parse(home.read('.claude.json')), resourcesIn(home)]).toEqual([
    { ...claude, numStartups: 8 },
    ['notes.yaml'],
  ]);
  expect(await home.run(['init', '--undo'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no init to undo'),
  });
});

test('a config that cannot be read, or that points at a cluster, is left as it is', async () => {
  const files = {
    '.cursor/mcp.json': '{"mcpServers": {"a": {"command": "a"} "b": {}}}',
    '.claude.json': JSON.stringify({ mcpServers: { cortex: { type: 'http', url: 'https://cortex.example.com/mcp' } } }),
  };
  const home = newHome(files);
  expect((await home.run(['init', '--yes'])).stdout).toMatch(/mcp.json is left out: .*comma expected/);
  expect(Object.keys(files).map(home.read)).toEqual(Object.values(files));
});

test("connect writes every client's form with no cluster, and replaces an entry of the other kind whole", async () => {
  const home = newHome();
  const url = 'https://cortex.example.com/mcp';
  for (const client of CLIENT_NAMES) {
    const { stdout } = await home.run(['connect', '--client', client, '--write']);
    expect(home.read(/^\S+/.exec(stdout)[0].slice(home.path.length))).toContain('"stdio"');
  }
  await home.run(['connect', '--client', 'codex', '--write', '--url', url]);
  expect({ ...valueAt(home.read('.codex/config.toml'), '.toml', ['mcp_servers', 'cortex']) }).toEqual({ url });
  const vscode = JSON.parse((await home.run(['connect', '--client', 'vscode', '--url', url])).stdout);
  expect(vscode).toEqual({ servers: { cortex: { type: 'http', url } } });
  const desktop = JSON.parse((await home.run(['connect', '--client', 'claude-desktop', '--url', url])).stdout);
  expect(desktop).toEqual({ mcpServers: { cortex: { command: 'cortex', args: ['stdio', '--url', url] } } });
});

test("Gemini's list of allowed servers gains Cortex, what it has disabled stays so, and comments stay", async () => {
  const home = newHome({
    '.gemini/settings.json':
      '{"mcp": {"allowed": ["a"]}, "mcpServers": {\n  // "b": {},\n  "a": {"command": "a"} // mine\n}}',
    '.gemini/mcp-server-enablement.json': { a: { enabled: false } },
  });
  await home.run(['init', '--yes']);
  const text = home.read('.gemini/settings.json');
  expect([parse(text).mcp.allowed, Object.keys(parse(text).mcpServers)]).toEqual([['a', 'cortex'], ['cortex']]);
  expect(text).toMatch(/\/\/ "b": {},[^]*\/\/ mine/);
  expect(home.read('.config/cortex/a.yaml')).toContain('suspend: true');
});
