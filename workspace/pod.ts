// The first process of an agent's container. It runs in the agent's image, because that image has git.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { convertProcessSignalToExitCode } from 'node:util';
import { createLogger } from '../telemetry/log.ts';
import { FOLDERS, READY_PORT, VOLUME_PARTS } from './bundle.ts';
import { Syncer } from './syncer.ts';
import { lockVolume } from './volume-lock.ts';

const REFRESH_MS = 2000;

/** Makes the volume's folders. The kubelet would make them as root, and git refuses another user's checkout. */
export function prepareVolume(root: string): void {
  for (const part of VOLUME_PARTS) mkdirSync(join(root, part), { recursive: true, mode: 0o755 });
}

/** Resolves to the exit code. With no command, the container waits for people to open a shell in it. */
async function supervise([program, ...args]: string[]): Promise<number> {
  if (!program) return once(process, 'SIGTERM').then(() => 0);
  const child = spawn(program, args, { stdio: 'inherit' });
  process.on('SIGTERM', () => child.kill('SIGTERM'));
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  return code ?? convertProcessSignalToExitCode(signal);
}

export async function runWorkspacePod(command: string[]): Promise<never> {
  // Renamed, because agents end their dev servers by killing every process named "node".
  process.title = 'cortex-workspace';
  const log = createLogger('workspace');
  await lockVolume(join(FOLDERS.state, 'lock'), () => log.info('Waiting for the last pod to let go of the volume'));
  const syncer = new Syncer({ ...FOLDERS, home: homedir() }, log);
  await syncer.start();
  createServer((probe) => probe.destroy()).listen(READY_PORT);
  setInterval(() => void syncer.refresh().catch((error: Error) => log.warn(error.message)), REFRESH_MS);
  process.exit(await supervise(command));
}
