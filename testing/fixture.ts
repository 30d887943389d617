import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

export const FIXTURE = join(import.meta.dirname, 'fixture/main.ts');

export interface Fixture {
  url: string;
  port: number;
  pid: number;
  stop(this: void): Promise<void>;
}

/** Starts the fixture on a network transport: `http`, unless `args` names another. */
export async function startFixture(args: string[]): Promise<Fixture> {
  const child = spawn(process.execPath, [FIXTURE, '--transport', 'http', ...args], {
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const closed = once(child, 'close');
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  child.once('exit', () => process.off('exit', kill));

  let stderr = '';
  child.stderr.on('data', (chunk) => (stderr = (stderr + String(chunk)).slice(-2000)));
  const [url] = await Promise.race([once(createInterface(child.stdout), 'line'), closed.then(() => [])]);
  if (!url) throw new Error(`The fixture (${args.join(' ')}) ended before it listened:\n${stderr}`);

  return {
    url,
    port: Number(new URL(url).port),
    pid: child.pid!,
    async stop() {
      kill();
      await closed;
    },
  };
}
