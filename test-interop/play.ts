// What the SDKs' clients and the agents have in common.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Parts } from './compare.ts';
import { PROJECT } from './places.ts';
import type { Route } from './routes.ts';
import type { Target } from './script.ts';
import type { Server } from './servers.ts';

export interface Player<T = unknown> {
  name: string;
  takes(server: Server): boolean;
  play(server: Server, target: Target, route: Route): Promise<T>;
  /** What a direct play would have been on the route, with the documented names. */
  expected(direct: T, through: T, server: Server, route: Route): T;
  parts(played: T, server: Server): Parts;
}

/** Runs a program in the project, with its input closed, and gives its output. */
export async function run([program, ...args]: string[], env: Record<string, string> = {}): Promise<string> {
  const running = promisify(execFile)(program!, args, {
    cwd: PROJECT,
    env: { ...process.env, PWD: PROJECT, ...env },
    timeout: 180_000,
    killSignal: 'SIGKILL',
    maxBuffer: Infinity,
  });
  running.child.stdin?.end();
  const { stdout } = await running.catch(({ code, signal, stdout, stderr }) => {
    throw new Error(`${program} ended with ${code ?? signal}:\n${`${stdout}${stderr}`.slice(-1500)}`);
  });
  return stdout;
}
