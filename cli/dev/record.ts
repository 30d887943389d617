// Each running `cortex dev` leaves a private record, by which this user's other commands find it and read its console.
import { globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { API_PATH, type Session } from '../../gateway/console/shapes.ts';
import { DEFAULT_PORT } from '../options.ts';
import { stateFolder } from '../state-folder.ts';

export interface DevRecord {
  pid: number;
  origin: string;
  /** Opens the console, for as long as this process runs. */
  key: string;
  /** Set when `cortex stdio` started it. */
  background?: boolean;
}

const fileOf = (port: number | string): string => join(stateFolder(), 'running', `${port}.json`);

export const backgroundLog = (): string => join(stateFolder(), 'dev.log');

export function leaveRecord(port: number, record: DevRecord): void {
  mkdirSync(dirname(fileOf(port)), { recursive: true, mode: 0o700 });
  writeFileSync(fileOf(port), JSON.stringify(record), { mode: 0o600 });
  process.on('exit', () => recordIn(fileOf(port))?.pid === process.pid && rmSync(fileOf(port), { force: true }));
}

/** A process that was killed leaves its record behind. */
function recordIn(file: string): DevRecord | undefined {
  try {
    const record = JSON.parse(readFileSync(file, 'utf8')) as DevRecord;
    process.kill(record.pid, 0);
    return record;
  } catch {
    return undefined;
  }
}

/** With no port, that is the one on the default port, or else the only one. */
export function runningDev(port?: number | string): DevRecord | undefined {
  if (port !== undefined) return recordIn(fileOf(port));
  const all = globSync('running/*.json', { cwd: stateFolder() }).flatMap(
    (file) => recordIn(join(stateFolder(), file)) ?? [],
  );
  return recordIn(fileOf(DEFAULT_PORT)) ?? (all.length === 1 ? all[0] : undefined);
}

/** A record can outlive its process, whose id may then go to another program. Only its own gateway takes its key. */
export async function isServing(record: DevRecord | undefined): Promise<boolean> {
  if (!record) return false;
  const asking = { headers: { authorization: `Bearer ${record.key}` }, signal: AbortSignal.timeout(5000) };
  const answer = await fetch(`${record.origin}${API_PATH}/session`, asking)
    .then((reply) => reply.json())
    .catch(() => undefined);
  return (answer as Partial<Session> | undefined)?.isLocal === true;
}

/** A gateway that `cortex stdio` started gives way to one that the user starts. Its windows go on with the new one. */
export async function endBackgroundDev(port: number): Promise<void> {
  const record = runningDev(port);
  if (!record?.background || !(await isServing(record))) return;
  process.kill(record.pid);
  for (let tries = 0; tries < 300 && runningDev(port); tries++) await sleep(50);
}
