// Creates the loggers, and buffers their lines on the way to standard output.
import { destination, pino, type Logger } from 'pino';
import { prettyLine, type LogEntry } from './pretty.ts';

export type { Logger };

const FLUSH_AFTER_MS = 20;
const FLUSH_AT_LENGTH = 32 * 1024;

const stdout = destination({ fd: 1, sync: true });
let unwritten = '';
let forward: ((entry: LogEntry) => void) | undefined;

function flush(): void {
  if (unwritten !== '') stdout.write(unwritten);
  unwritten = '';
}
process.on('exit', flush);

/** Saves a system call for each line. pino's own buffer costs more for a line, and wakes an idle process. */
function writeSoon(line: string): void {
  if (unwritten === '') setTimeout(flush, FLUSH_AFTER_MS).unref();
  unwritten += line;
  if (unwritten.length >= FLUSH_AT_LENGTH) flush();
}

let flushing: Promise<void> | undefined;

/** Resolves once every line so far is written. The callers of one turn of the event loop share one write. */
export const flushed = (): Promise<void> =>
  (flushing ??= new Promise((resolve) => {
    process.nextTick(() => {
      flushing = undefined;
      flush();
      resolve();
    });
  }));

const parse = (line: string): LogEntry => JSON.parse(line) as LogEntry;

/** Hands every line of every logger to `sink` as well. */
export function forwardLogs(sink: typeof forward): void {
  forward = sink;
}

let stamp = { at: 0, text: '' };

function timestamp(): string {
  const at = Date.now();
  if (at !== stamp.at) stamp = { at, text: `,"time":"${new Date(at).toISOString()}"` };
  return stamp.text;
}

/** JSON lines on standard output, or short lines for people, at the level in CORTEX_LOG_LEVEL. */
export function createLogger(component: string, { pretty = false }: { pretty?: boolean } = {}): Logger {
  const write = (line: string): void => {
    if (pretty) stdout.write(prettyLine(parse(line)));
    else writeSoon(line);
    forward?.(parse(line));
  };
  return pino(
    {
      level: process.env.CORTEX_LOG_LEVEL ?? 'info',
      base: { component },
      timestamp,
      formatters: { level: (level) => ({ level }) },
    },
    { write },
  );
}
