// The three ways from a client to a server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { server as resource, startDev } from '../testing/cortex.ts';
import { freePort } from '../testing/port.ts';
import { resetFolders } from './places.ts';
import type { Target } from './script.ts';
import type { Server } from './servers.ts';

export type Route = 'direct' | '/mcp' | '/<server>/mcp';

/** Starts a server that speaks HTTP. A stdio server is started by whoever calls it. */
export async function start({ command, env = {}, http }: Server): Promise<{ target: Target } & Disposable> {
  if (!http) return { target: { command, env }, [Symbol.dispose]() {} };
  const port = await freePort();
  const child = spawn(command[0]!, [...command.slice(1), String(port)], { stdio: 'ignore' });
  await once(child, 'spawn');
  while (!(await fetch(`http://127.0.0.1:${port}`).catch(() => false))) {
    if (child.exitCode !== null) throw new Error(`${command.join(' ')} ${port} ended with ${child.exitCode}`);
    await sleep(100);
  }
  return { target: { url: `http://127.0.0.1:${port}/mcp` }, [Symbol.dispose]: () => void child.kill('SIGKILL') };
}

/** Each use gets new folders and its own `cortex dev`, so that none depends on the one before. */
export async function along<T>(route: Route, name: string, target: Target, use: (target: Target) => Promise<T>) {
  resetFolders();
  if (route === 'direct') return use(target);
  const spec =
    'url' in target
      ? target
      : { command: target.command, env: Object.entries(target.env).map(([name, value]) => ({ name, value })) };
  await using dev = await startDev([resource(name, spec)]);
  return await use({ url: dev.origin + route.replace('<server>', name) });
}
