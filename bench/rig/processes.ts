// Starting the programs that are measured.
import { spawn, type ChildProcess } from 'node:child_process';
import { openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export type Env = Record<string, string>;

export const CORTEX = [process.execPath, 'dist/cortex.js'];
const SERVER = [process.execPath, `${import.meta.dirname}/server.ts`];
export const STDIO_SERVER = [...SERVER, 'stdio'];

let lastPort = 20_000;
/** The network namespace is ours alone, so every port is free. */
export const nextPort = (): string => String(++lastPort);

const running = new Set<ChildProcess>();

/** Unless `piped`, output goes to a file, as a container's does. */
export function start([file = '', ...args]: string[], env: Env = {}, piped = false): ChildProcess {
  const output = piped ? 'pipe' : openSync(`/run/bench-${lastPort}.log`, 'a');
  const child = spawn(file, args, { stdio: ['pipe', output, output], env: { ...process.env, HOME: '/run', ...env } });
  running.add(child.on('exit', () => running.delete(child)));
  return child;
}

export function stopAll(): void {
  for (const child of running) child.kill('SIGKILL');
}

/** Resolves to the first value that `works` gives which is not falsy. */
export async function until<T>(what: string, works: () => Promise<T | false | undefined>, everyMs = 50): Promise<T> {
  for (const deadline = Date.now() + 90_000; Date.now() < deadline; await sleep(everyMs)) {
    const outcome = await Promise.race([works().catch(() => undefined), sleep(5000)]);
    if (outcome) return outcome;
  }
  throw new Error(`${what} did not come up`);
}

export async function startServer(port = nextPort(), env?: Env): Promise<{ origin: string; process: ChildProcess }> {
  const server = { origin: `http://127.0.0.1:${port}`, process: start([...SERVER, port], env) };
  await until('the server', () => fetch(server.origin));
  return server;
}
