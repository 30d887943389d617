// Runs a mongod on this machine, as the only member of replica set rs0.
import { spawn, type ChildProcess } from 'node:child_process';
import { mkdir } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { ensureReplicaSet, REPLICA_SET } from './replica-set.ts';

/** manifests/memory/mongodb.yaml has the same settings, and gives the reasons for them. */
export const CACHE_SETTINGS = [
  '--wiredTigerCacheSizeGB=1',
  '--wiredTigerEngineConfigString=eviction_dirty_target=60,eviction_dirty_trigger=80,eviction_updates_target=40,eviction_updates_trigger=60',
  '--setParameter=minSnapshotHistoryWindowInSeconds=5',
];

const HANDOVER_MS = 10_000;

export interface MongodOptions {
  program: string;
  data: string;
  /** The replica set stores its members' addresses, so the same data needs the same port. */
  port: number;
  args?: string[];
}

export interface Mongod {
  uri: string;
  process: ChildProcess;
  /** Resolves when mongod has ended, to a message with the last error that it logged. */
  ended: Promise<string>;
  stop(): Promise<void>;
}

/** When this process is killed outright, the pipe closes and the shell ends mongod, which would hold its data's lock. */
function endWithThisProcess(mongod: ChildProcess): void {
  const script = ['-c', 'read -r _ || kill "$0"', String(mongod.pid)];
  const shell = spawn('/bin/sh', script, { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  shell.on('error', () => {}).stdin.on('error', () => {});
  mongod.once('exit', () => shell.stdin.end('\n'));
}

/** Resolves once this very process listens, so that another program on the port is never taken for it. */
export async function spawnMongod({ program, data, port, args = [] }: MongodOptions): Promise<Mongod> {
  await mkdir(data, { recursive: true, mode: 0o700 });
  const settings = [
    `--dbpath=${data}`,
    `--port=${port}`,
    '--bind_ip=127.0.0.1',
    '--nounixsocket',
    `--replSet=${REPLICA_SET}`,
    '--oplogSize=256',
    '--setParameter=shutdownTimeoutMillisForSignaledShutdown=0',
  ];
  const child = spawn(program, [...settings, ...CACHE_SETTINGS, ...args], { stdio: ['ignore', 'pipe', 'inherit'] });
  child.once('spawn', () => endWithThisProcess(child));

  const { promise: listening, resolve, reject } = Promise.withResolvers<void>();
  let complaint = '';
  createInterface(child.stdout).on('line', (line) => {
    if (line.includes('"Waiting for connections"')) resolve();
    if (/"s":"[EF]"/.test(line)) complaint = line;
  });
  child.on('error', () => (complaint = `cannot run "${program}": install MongoDB 7.0, or name it with --mongod`));
  const ended = new Promise<string>((end) => child.on('close', () => end(`mongod ended. ${complaint}`.trim())));
  void ended.then((message) => reject(new Error(message)));
  await listening;

  async function stop(): Promise<void> {
    child.kill();
    await ended;
  }
  return { uri: `mongodb://127.0.0.1:${port}/?replicaSet=${REPLICA_SET}`, process: child, ended, stop };
}

/** The mongod of a process that has just been killed needs a moment to end. */
async function spawnWhenFree(options: MongodOptions, deadline = Date.now() + HANDOVER_MS): Promise<Mongod> {
  try {
    return await spawnMongod(options);
  } catch (error) {
    if (!/DBPathInUse|Address already in use/.test((error as Error).message)) throw error;
    if (Date.now() < deadline) return sleep(500).then(() => spawnWhenFree(options, deadline));
    throw new Error(`another program has port ${options.port} or the data in ${options.data}: end it first`, {
      cause: error,
    });
  }
}

export async function startMongod(options: MongodOptions): Promise<Mongod> {
  const mongod = await spawnWhenFree(options);
  try {
    await ensureReplicaSet({ members: [`127.0.0.1:${options.port}`] }, { patienceMs: 30_000 });
    return mongod;
  } catch (error) {
    await mongod.stop();
    throw error;
  }
}
