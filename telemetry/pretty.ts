// One short line for each log entry, for a terminal.
import { styleText } from 'node:util';

export interface LogEntry {
  level: 'trace' | 'debug' | 'info' | 'warn' | 'error' | 'fatal';
  time: string;
  component: string;
  msg?: string;
  [field: string]: unknown;
}

/** The message of an audit line. */
export const AUDIT_MESSAGE = 'call';
/** The message of the line that comes before a tool call is sent. */
export const SENT_MESSAGE = 'sending';

/** What denies a call of a name that no server has. */
export const UNKNOWN_NAME = 'unknownName';

const LEVEL_COLOURS = { trace: 'gray', debug: 'gray', warn: 'yellow', error: 'red', fatal: 'red' } as const;

/** Servers choose some of this text, and must not be able to forge a line or drive the terminal. */
const printable = (text: string): string => text.replace(/\p{Cc}+/gu, ' ');

function shown(value: unknown): string {
  if (typeof value === 'object' && value !== null && 'message' in value) return shown(value.message);
  return printable(typeof value === 'string' ? value : JSON.stringify(value));
}

function auditWords({ workspace, server, tool, prompt, method, decision, by, outcome, ...rest }: LogEntry): string[] {
  const join = (...parts: unknown[]): string =>
    parts.flatMap((part) => (part === undefined ? [] : shown(part))).join(' ');
  const errorType = rest.errorType === outcome ? undefined : rest.errorType;
  return [
    join(rest.person, workspace, '→', server, tool ?? method, prompt, rest.arguments),
    styleText(outcome === 'ok' ? 'green' : 'red', by === UNKNOWN_NAME ? 'not found' : join(outcome, errorType)),
    by === undefined || by === UNKNOWN_NAME ? '' : `(${join(decision, 'by', by)})`,
    rest.decidedBy === undefined ? '' : `(decided by ${shown(rest.decidedBy)})`,
    styleText('gray', join(rest.durationMs, 'ms')),
    join(rest.cause),
  ];
}

function messageWords({
  level,
  time: _time,
  component: _component,
  audit: _audit,
  msg = '',
  ...fields
}: LogEntry): string[] {
  return [
    level === 'info' ? '' : styleText(LEVEL_COLOURS[level], level),
    printable(msg),
    ...Object.entries(fields).map(([name, value]) => styleText('gray', `${name}=${shown(value)}`)),
  ];
}

export function prettyLine(entry: LogEntry): string {
  // A person at a terminal reads one line for each call.
  if (entry.msg === SENT_MESSAGE) return '';
  const clock = styleText('gray', new Date(entry.time).toTimeString().slice(0, 8));
  const words = entry.msg === AUDIT_MESSAGE ? auditWords(entry) : messageWords(entry);
  return `${[clock, ...words].filter(Boolean).join(' ')}\n`;
}
