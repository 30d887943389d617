import { execFileSync } from 'node:child_process';
import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { open, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { fixtureCommand, runCortex, server, tokenOf, workspace } from '../../testing/cortex.ts';
import { post, toolCall } from '../../testing/wire.ts';
import { folderWith } from '../../testing/command.ts';
import { yamlStream } from '../files/documents.ts';

const command = fixtureCommand('legacy');
const SERVER = yamlStream([server('s', { command })]);
const WORKSPACE = yamlStream(workspace('w'));
const SOON = { timeout: 10_000 };

/** Every call is denied with this message, so the message shows which rules are in effect. */
const ruled = (message: string) =>
  yamlStream([server('s', { command, guardrails: { deny: [{ when: 'true', message }] } })]);

function folderOf(files: Record<string, string>) {
  const root = folderWith(files);
  const at = (path: string) => join(root, path);
  function write(path: string, text: string) {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), text);
  }
  function link(path: string, target: string) {
    symlinkSync(at(target), at('.link'));
    renameSync(at('.link'), at(path));
  }
  return { at, write, link, remove: (path: string) => rmSync(at(path), { recursive: true }) };
}
type Folder = ReturnType<typeof folderOf>;

async function start(folder: Folder, ...paths: string[]) {
  const files = paths.flatMap((path) => ['-f', folder.at(path)]);
  const run = runCortex(['dev', '--port=0', ...files], { XDG_STATE_HOME: folder.at('.state') });
  const [, origin] = await run.says(/listening at (http:\S+)\/mcp[^]*Client config/);
  const call = (as?: string) =>
    post(`${origin}/sse`, toolCall('s_count'), as ? { authorization: `Bearer ${tokenOf(as)}` } : {});
  return { ...run, call, answer: async (as?: string) => (await call(as)).result?.content[0].text };
}

test.for<[string, (folder: Folder) => void]>([
  ['commented out', ({ write }) => write('in/w.yaml', WORKSPACE.replaceAll(/^/gm, '# '))],
  ['emptied', ({ write }) => write('in/w.yaml', '')],
  ['deleted', ({ remove }) => remove('in/w.yaml')],
])('when the last workspace is %s, everyone is refused until one is added', async ([, removeWorkspace]) => {
  const folder = folderOf({ 'in/s.yaml': SERVER, 'in/w.yaml': WORKSPACE });
  await using dev = await start(folder, 'in');
  removeWorkspace(folder);
  await expect.poll(async () => (await dev.call('w')).status, SOON).toBe(401);
  expect((await dev.call()).status).toBe(401);
  await dev.says(/No AgentWorkspace is left, so every caller is refused/);
  folder.write('in/w.yaml', WORKSPACE);
  await expect.poll(() => dev.answer('w'), SOON).toBe('1');
});

test('a workspace that is added and then removed does not open the tools to callers with no token', async () => {
  const folder = folderOf({ 'a.yaml': SERVER });
  await using dev = await start(folder, 'a.yaml');
  expect(await dev.answer()).toBe('1');
  folder.write('a.yaml', `${SERVER}---\n${WORKSPACE}`);
  await dev.says(/Client config for workspace w/);
  folder.write('a.yaml', SERVER);
  await expect.poll(async () => (await dev.call('w')).status, SOON).toBe(401);
  expect((await dev.call()).status).toBe(401);
});

test.for(['server.log', 'state.json'])('a save is applied while %s beside it keeps changing', async (name) => {
  const folder = folderOf({ 'in/s.yaml': ruled('old') });
  await using dev = await start(folder, 'in');
  const writer = setInterval(() => folder.write(`in/${name}`, String(performance.now())), 10);
  onTestFinished(() => clearInterval(writer));
  folder.write('in/s.yaml', ruled('new'));
  await expect.poll(dev.answer, SOON).toBe('new');
});

interface Layout {
  path: string;
  save: (folder: Folder, text: string, version: string) => void;
}

/** The folder is made elsewhere, and moved into the place of the last one. */
const replacing =
  (replaced: string, file: string): Layout['save'] =>
  ({ at, write }, text, version) => {
    write(`next/${file}`, text);
    mkdirSync(at(replaced), { recursive: true });
    renameSync(at(replaced), at(`before-${version}`));
    renameSync(at('next'), at(replaced));
  };

const relinking =
  (name: string, target: string): Layout['save'] =>
  ({ write, link }, text, version) => {
    write(`${version}/s.yaml`, text);
    link(name, join(version, target));
  };

const throughLink: Layout['save'] = ({ write, link }, text, version) => {
  write('elsewhere/s.yaml', text);
  if (version !== 'first') return;
  write('in/.keep', '');
  link('in/s.yaml', 'elsewhere/s.yaml');
};

test.for<[string, Layout]>([
  ['the folder is replaced', { path: 'in', save: replacing('in', 's.yaml') }],
  ["the file's folder is replaced", { path: 'in/s.yaml', save: replacing('in', 's.yaml') }],
  ['a folder above is replaced', { path: 'above/in', save: replacing('above', 'in/s.yaml') }],
  ['the file is a link', { path: 'in/s.yaml', save: throughLink }],
  ['the folder holds a link', { path: 'in', save: throughLink }],
  ['a link to the folder is swapped', { path: 'in', save: relinking('in', '.') }],
  ['a link on the way to the file is swapped', { path: 'in/s.yaml', save: relinking('in', '.') }],
])('each save is applied when %s', async ([, { path, save }]) => {
  const folder = folderOf({});
  save(folder, ruled('first'), 'first');
  await using dev = await start(folder, path);
  for (const version of ['second', 'third']) {
    save(folder, ruled(version), version);
    await expect.poll(dev.answer, SOON).toBe(version);
  }
});

test('while the folder is gone its rules stay, and a new folder in its place is read', async () => {
  const folder = folderOf({ 'in/s.yaml': ruled('old') });
  await using dev = await start(folder, 'in');
  folder.remove('in');
  await dev.says(/no such file or folder\nThe last good files stay in effect/);
  expect(await dev.answer()).toBe('old');
  folder.write('in/s.yaml', ruled('new'));
  await expect.poll(dev.answer, SOON).toBe('new');
});

test('a save during the start is applied, and what came through a pipe stays', async () => {
  const folder = folderOf({ 's.yaml': ruled('old') });
  execFileSync('mkfifo', [folder.at('pipe')]);
  const starting = start(folder, 's.yaml', 'pipe');
  // The pipe opens when the command reads it, which is after it has read the file.
  await using pipe = await open(folder.at('pipe'), 'w');
  folder.write('s.yaml', ruled('new'));
  await pipe.writeFile(WORKSPACE);
  await pipe.close();
  await using dev = await starting;
  await expect.poll(() => dev.answer('w'), SOON).toBe('new');
});

test("a slow save, which leaves the file empty at first, does not end the file's servers", async () => {
  const folder = folderOf({ 's.yaml': SERVER });
  await using dev = await start(folder, 's.yaml');
  expect(await dev.answer()).toBe('1');
  async function* slowly() {
    yield await sleep(500, `${SERVER}---\n${yamlStream([server('added', { command })])}`);
  }
  await writeFile(folder.at('s.yaml'), slowly());
  await dev.says(/McpServer added/);
  expect(await dev.answer()).toBe('2');
});
