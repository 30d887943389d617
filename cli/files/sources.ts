// Reads the text of the files, folders and pipes that -f names.
import { readFile, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Fault } from './fault.ts';

export interface SourceFile {
  file: string;
  text: string;
}

export interface Reading {
  sources: SourceFile[];
  faults: Fault[];
}

const STANDARD_INPUT = '-';
const MAX_FILE_BYTES = 32 * 1024 * 1024;

/** Names that start with a dot are skipped, because editors keep backups and locks under such names. */
async function filesIn(path: string): Promise<string[]> {
  if (path === STANDARD_INPUT || !(await stat(path)).isDirectory()) return [path];
  const entries = (await readdir(path, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1));
  const shown = entries.filter(({ name }) => !/^(\.|node_modules$)/.test(name));
  const wanted = shown.filter((entry) => entry.isDirectory() || /\.(ya?ml|json)$/i.test(entry.name));
  return (await Promise.all(wanted.map((entry) => filesIn(join(path, entry.name))))).flat();
}

/** Cached, because a pipe gives its bytes only once and the files are read again to find changes. */
const piped = new Map<string, Promise<Buffer>>();

function checkSize(bytes: number): void {
  if (bytes > MAX_FILE_BYTES) throw new Error('it is larger than the limit of 32 MiB');
}

async function bytesOf(file: string): Promise<Buffer> {
  if (file === STANDARD_INPUT) return piped.getOrInsertComputed(file, () => buffer(process.stdin));
  const stats = await stat(file);
  checkSize(stats.size);
  const once = !stats.isFile() || /^\/dev\/(stdin$|fd\/)/.test(file);
  return once ? piped.getOrInsertComputed(file, () => readFile(file)) : readFile(file);
}

async function read(file: string): Promise<SourceFile> {
  const bytes = await bytesOf(file);
  checkSize(bytes.length);
  return { file, text: new TextDecoder('utf-8', { fatal: true }).decode(bytes) };
}

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file or folder',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text; save it as UTF-8',
};

export async function readSources(paths: string[]): Promise<Reading> {
  const [sources, faults]: [SourceFile[], Fault[]] = [[], []];
  const failed = (file: string) => (error: NodeJS.ErrnoException) => {
    // In a folder, the fault may be that of one entry, such as a broken link.
    faults.push({ file: error.path ?? file, message: CAUSES[error.code ?? ''] ?? error.message });
    return [];
  };
  const files = await Promise.all(paths.map((path) => filesIn(path).catch(failed(path))));
  for (const file of new Set(files.flat())) sources.push(...[await read(file).catch(failed(file))].flat());
  return { sources, faults };
}
