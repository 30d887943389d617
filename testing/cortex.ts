// The built `cortex` command, run as its users run it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { FIXTURE } from './fixture.ts';

export const REPOSITORY = join(import.meta.dirname, '..');
export const CORTEX = join(REPOSITORY, 'dist/cortex.js');

export function runCortex(args: string[], env: Record<string, string> = {}) {
  // A test that wants the search model says so. No other may fetch it, or use one that the developer has fetched.
  const noModel = { HF_ENDPOINT: 'http://127.0.0.1:1', CORTEX_MODELS: join(tmpdir(), 'cortex-no-models') };
  const child = spawn(process.execPath, [CORTEX, ...args], { env: { ...process.env, ...noModel, ...env } });
  const closed = once(child, 'close').then(([code]) => code as number | null);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += String(chunk)));

  async function says(pattern: RegExp, from = 0) {
    for (let ended = false; ;) {
      const found = pattern.exec(output.slice(from));
      if (found) return found;
      if (ended) throw new Error(`cortex ${args[0]} ended without saying ${pattern}:\n${output}`);
      ended = await Promise.race([closed.then(() => true), new Promise<boolean>((go) => setTimeout(go, 20, false))]);
    }
  }

  async function stop(signal: NodeJS.Signals = 'SIGTERM') {
    child.kill(signal);
    return closed;
  }
  return { child, closed, says, stop, output: () => output, [Symbol.asyncDispose]: () => stop().then(() => {}) };
}

/** Runs a command to its end. */
export async function cortex(args: string[], input = '') {
  const run = runCortex(args);
  run.child.stdin.end(input);
  return { code: await run.closed, output: run.output() };
}

export type Dev = Awaited<ReturnType<typeof startDev>>;

export async function startDev(resources: object[], { args = [] as string[], env = {}, port = 0, wait = true } = {}) {
  const folder = await mkdtemp(join(tmpdir(), 'cortex-dev-'));
  const save = (objects: object[] | string) =>
    writeFile(
      join(folder, 'all.yaml'),
      typeof objects === 'string' ? objects : objects.map((one) => stringify(one)).join('---\n'),
    );
  await save(resources);
  const run = runCortex(['dev', '-f', folder, '--port', String(port), ...args], {
    XDG_STATE_HOME: join(tmpdir(), 'cortex-test-state'),
    ...env,
  });
  const [, origin] = await run.says(/listening at (http:\S+)\/mcp/);
  if (wait) await run.says(/Client config/);

  async function stop() {
    await run.stop();
    await rm(folder, { recursive: true, force: true });
  }
  return {
    ...run,
    origin: origin!,
    url: `${origin}/mcp`,
    folder,
    save,
    stop,
    kill: run.stop,
    [Symbol.asyncDispose]: stop,
  };
}

export async function startAdapter(command: string[], args: string[] = [], env: Record<string, string> = {}) {
  const state = await mkdtemp(join(tmpdir(), 'cortex-state-'));
  const run = runCortex(['adapter', '--port', '0', ...args, '--', ...command], { XDG_STATE_HOME: state, ...env });
  void run.closed.then(() => rm(state, { recursive: true, force: true }));
  const [, origin] = await run.says(/"url":"(http:\S+)\/mcp"/);
  return { ...run, origin: origin!, url: `${origin}/mcp` };
}

export const fixtureCommand = (era: string, ...flags: string[]) => [
  process.execPath,
  FIXTURE,
  '--era',
  era,
  '--transport',
  'stdio',
  ...flags,
];

const resource = (kind: string) => (name: string, spec: object) => ({
  apiVersion: 'cortex.dev/v1alpha1',
  kind,
  metadata: { name },
  spec,
});
export const server = resource('McpServer');
export const secret = (name: string, stringData: object) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  stringData,
});

export const tokenOf = (workspace: string) => `the-token-of-workspace-${workspace}`;

/** A workspace, and the Secret with its token. */
export const workspace = (name: string, spec: object = { servers: [{ name: '*' }] }) => [
  resource('AgentWorkspace')(name, spec),
  secret(`ws-${name}`, { token: tokenOf(name) }),
];
