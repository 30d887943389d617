// The npm package, installed outside the checkout. Installing from git needs the npm registry.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { folderWith, ROOT } from '../testing/command.ts';
import { CONFIGS, KEYS } from '../testing/configs.ts';
import { newHome } from '../testing/home.ts';

const run = async (cwd: string, program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { cwd, maxBuffer: 2 ** 26 })).stdout;

async function repositoryOfTheWorkingTree(): Promise<string> {
  const folder = folderWith({});
  const files = await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of files.split('\0').filter((one) => one && existsSync(join(ROOT, one)))) {
    cpSync(join(ROOT, file), join(folder, file));
  }
  await run(folder, 'git', 'init');
  await run(folder, 'git', 'add', '.');
  await run(folder, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-m', 'All');
  return `git+file://${folder}`;
}

async function tarball(): Promise<string> {
  const folder = folderWith({});
  await run(ROOT, 'npm', 'pack', '--pack-destination', folder);
  return join(folder, readdirSync(folder)[0]!);
}

const args = [join(ROOT, 'testing/fixture/main.ts'), '--era=legacy', '--transport=stdio'];

test.for([
  ['npm pack', tarball],
  ['a git URL', repositoryOfTheWorkingTree],
] as const)('installed from %s, it imports an mcp.json and serves its tools', async ([, source]) => {
  const mcpJson = JSON.stringify({ mcpServers: { fixture: { command: 'node', args } } });
  const cwd = folderWith({ 'package.json': '{}', 'mcp.json': mcpJson });
  await run(cwd, 'npm', 'install', '--no-audit', '--prefer-offline', await source());
  expect(readdirSync(join(cwd, 'node_modules')).filter((name) => !/^[.@]/.test(name))).toEqual(['cortex-mcp']);

  const cortex = join(cwd, 'node_modules/.bin/cortex');
  const env = { PATH: process.env.PATH, HOME: cwd };
  const dev = spawn(cortex, ['dev', '-f', '-', '--port', '0'], { cwd, env, stdio: ['pipe', 'pipe', 'inherit'] });
  const ended = once(dev, 'exit');
  onTestFinished(async () => {
    dev.kill();
    await ended;
  });
  let printed = '';
  dev.stdout.on('data', (chunk) => (printed += chunk));
  dev.stdin.end(await run(cwd, cortex, 'import', 'mcp.json'));
  await expect.poll(() => printed, { timeout: 60_000 }).toContain('Client config');

  const response = await fetch(`${/http:\/\/[\d.:]+/.exec(printed)![0]}/sse`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'fixture_whoami' } }),
  });
  expect(JSON.parse((await response.json()).result.content[0].text)).toHaveProperty('env.HOME', cwd);
});

test('in a home with four agents, init from the package lets Gemini CLI call a tool in its own project', async () => {
  const prefix = folderWith({});
  await run(prefix, 'npm', 'install', '--global', '--prefix', prefix, '--no-audit', '--offline', await tarball());
  const installed = join(prefix, 'lib/node_modules/cortex-mcp');
  const links = readFileSync(join(installed, 'README.md'), 'utf8').matchAll(/\]\((?!http)([^)#]+)/g);
  expect([...links].map(([, path]) => path).filter((path) => !existsSync(join(installed, path)))).toEqual([]);

  const home = newHome(CONFIGS, [join(prefix, 'bin/cortex')]);
  expect(await home.run(['validate', '-f', join(installed, 'examples/quickstart')])).toMatchObject({ code: 0 });
  expect(await home.run(['init', '--yes'])).toMatchObject({ code: 0 });
  const agent = [process.execPath, join(ROOT, 'test-package/agent.ts'), 'notes_whoami'];
  const options = { cwd: join(home.path, 'shop'), env: home.env };
  const { stdout } = await promisify(execFile)(join(ROOT, 'scripts/loopback-only'), agent, options);
  expect(stdout).toContain(join(home.path, 'shop'));
  expect(stdout).toContain(KEYS.notes);
});
