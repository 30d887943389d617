// An empty home folder, in which the built command runs as a new user's would.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { globSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { CORTEX } from './cortex.ts';

export function isRunning(pid: number): boolean {
  try {
    return !/^\d+ \(.*\) Z/.test(
      process.platform === 'linux' ? readFileSync(`/proc/${pid}/stat`, 'utf8') : String(process.kill(pid, 0)),
    );
  } catch {
    return false;
  }
}

export function newHome(files: Record<string, string | object> = {}, program = [process.execPath, CORTEX]) {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'cortex-home-')));
  const env = { HOME: path, PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
  const read = (file: string) => readFileSync(join(path, file), 'utf8');
  /** `~` in the content stands for the home folder. */
  function write(file: string, content: string | object) {
    mkdirSync(dirname(join(path, file)), { recursive: true });
    const given = typeof content === 'string' ? content : JSON.stringify(content, null, 2);
    writeFileSync(join(path, file), given.replaceAll('"~/', `"${path}/`));
  }
  for (const [file, content] of Object.entries(files)) write(file, content);

  /** The gateways that have left a record here, among them those that `cortex stdio` started. */
  const gateways = () =>
    globSync('.local/state/cortex/running/*.json', { cwd: path })
      .map((file) => JSON.parse(read(file)))
      .filter(({ pid }) => isRunning(pid));

  async function endGateways(signal = 'SIGTERM') {
    const pids = gateways().map(({ pid }) => pid);
    for (const pid of pids) process.kill(pid, signal);
    await expect.poll(() => pids.filter(isRunning)).toEqual([]);
  }
  onTestFinished(() => endGateways().then(() => rmSync(path, { recursive: true, maxRetries: 3 })));

  const launch = (args: string[], folder = '.', more = {}) => ({
    command: program[0]!,
    args: [...program.slice(1), ...args],
    cwd: join(path, folder),
    env: { ...env, ...more },
  });

  async function run(words: string[], { folder = '.', input = '', env: more = {} } = {}) {
    const { command, args, ...options } = launch(words, folder, more);
    const child = spawn(command, args, options);
    child.stdin.end(input);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    return { code, stdout, stderr };
  }
  return { path, env, read, write, gateways, endGateways, launch, run };
}
