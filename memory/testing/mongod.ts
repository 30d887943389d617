// A real mongod for one test file or benchmark, which `make unit` installs.
import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../../testing/port.ts';
import { spawnMongod, startMongod } from '../mongodb/local.ts';

export const MONGOD = join(import.meta.dirname, '../../.tools/memory/bin/mongod');
export const noMongod = !existsSync(MONGOD);

export async function testMongod({ initiate = true, args = [] as string[] } = {}) {
  const data = await mkdtemp(join(tmpdir(), 'cortex-mongod-'));
  const options = { program: MONGOD, data, port: await freePort(), args };
  let running = await (initiate ? startMongod : spawnMongod)(options);
  const host = `127.0.0.1:${options.port}`;

  async function kill() {
    running.process.kill('SIGKILL');
    await running.ended;
  }
  async function stop() {
    await kill();
    await rm(data, { recursive: true });
  }
  return {
    host,
    uri: (database: string) => `mongodb://${host}/${database}?replicaSet=rs0`,
    signal: (signal: NodeJS.Signals) => running.process.kill(signal),
    restart: async () => void (running = await spawnMongod(options)),
    kill,
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
