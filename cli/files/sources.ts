// The text behind each -f argument.
import { readFile, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Fault } from './fault.ts';

export interface Source {
  file: string;
  text: string;
}

export const STANDARD_INPUT = '-';
const MAX_FILE_BYTES = 32 * 1024 * 1024;

/** Editors' backups and lock files start with a dot. */
async function filesIn(path: string): Promise<string[]> {
  if (path === STANDARD_INPUT || !(await stat(path)).isDirectory()) return [path];
  const entries = (await readdir(path, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1));
  const wanted = entries.filter(
    (entry) => !/^(\.|node_modules$)/.test(entry.name) && (entry.isDirectory() || /\.(ya?ml|json)$/i.test(entry.name)),
  );
  return (await Promise.all(wanted.map((entry) => filesIn(join(path, entry.name))))).flat();
}

let standardInput: Promise<Buffer> | undefined;

async function read(file: string): Promise<Source> {
  const bytes = await (file === STANDARD_INPUT ? (standardInput ??= buffer(process.stdin)) : readFile(file));
  if (bytes.length > MAX_FILE_BYTES) throw new Error('it is larger than the limit of 32 MiB');
  return { file, text: new TextDecoder('utf-8', { fatal: true }).decode(bytes) };
}

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file or folder',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text; save it as UTF-8',
};

export async function readSources(paths: string[]): Promise<{ sources: Source[]; faults: Fault[] }> {
  const [sources, faults]: [Source[], Fault[]] = [[], []];
  const failed = (file: string) => (error: NodeJS.ErrnoException) => {
    // In a folder, the fault may be that of one entry, such as a broken link.
    faults.push({ file: error.path ?? file, message: CAUSES[error.code ?? ''] ?? error.message });
    return [];
  };
  const files = await Promise.all(paths.map((path) => filesIn(path).catch(failed(path))));
  for (const file of new Set(files.flat())) sources.push(...[await read(file).catch(failed(file))].flat());
  return { sources, faults };
}
