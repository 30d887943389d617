// What each `cortex init` has changed, so that it can be undone. It holds no credential, only the paths of backups.
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stateFolder } from '../state-folder.ts';

/** `digest` is that of the text which init left, and so shows whether the file has been changed since. */
export interface Written {
  file: string;
  digest: string;
}

export interface Edited extends Written {
  /** Absent if there was no file. */
  backup?: string;
  /** The keys that lead to each entry that was added or removed. */
  paths: string[][];
}

export interface Run {
  resources: Written[];
  /** The keys that were not saved before. */
  keys: string[];
  configs: Edited[];
}

const journalFile = (): string => join(stateFolder(), 'init.json');

export const digestOf = (text: string | undefined): string => hash('sha256', text ?? '');

export const readJournal = (): Run[] =>
  existsSync(journalFile()) ? (JSON.parse(readFileSync(journalFile(), 'utf8')) as Run[]) : [];

export function writeJournal(runs: Run[]): void {
  mkdirSync(stateFolder(), { recursive: true, mode: 0o700 });
  writeFileSync(journalFile(), JSON.stringify(runs), { mode: 0o600 });
}
