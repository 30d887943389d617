// The pauses of another process's event loop.
import type { ChildProcess } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** It is JavaScript, since stripping types in each new thread of the process would cause pauses itself. */
const PROBE = `
  const delays = process.getBuiltinModule('perf_hooks').monitorEventLoopDelay({ resolution: 2 });
  process.on('SIGUSR2', () => {
    process.getBuiltinModule('fs').writeFileSync('/run/pause-' + process.pid, String(delays.max / 1e6));
    delays.reset();
    delays.enable();
  });`;

/** The process needs this in its NODE_OPTIONS. */
export const WATCH_PAUSES = `--import data:text/javascript;base64,${btoa(PROBE)}`;

/** The longest pause since this was last called, in ms. */
export async function longestPause(child: ChildProcess): Promise<string> {
  child.kill('SIGUSR2');
  await sleep(200);
  return Number(readFileSync(`/run/pause-${child.pid}`, 'utf8')).toFixed(0);
}
