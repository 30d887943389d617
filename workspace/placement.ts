// Keeps skills and files in step with their sources, and never loses what someone wrote over them.
import { hash } from 'node:crypto';
import { chmodSync, existsSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { FOLDERS, type PlacedFile } from './bundle.ts';
import { readIfPresent, replaceFile } from './disk.ts';

export interface Folders {
  home: string;
  checkout: string;
  state: string;
}

export const locate = (path: string, { home, checkout }: Folders): string =>
  path.startsWith('~/') ? join(home, path.slice(2)) : join(checkout, path.slice(FOLDERS.checkout.length));

const digest = (content: Buffer): string => hash('sha256', content);

function setAside(path: string, content: Buffer): void {
  let copy = `${path}.before-cortex`;
  for (let count = 2; existsSync(copy); count++) copy = `${path}.before-cortex-${count}`;
  replaceFile(copy, content, statSync(path).mode & 0o777);
}

/** `placed` is the digest of what Cortex last wrote at the path. Returns the new digest. */
function place(path: string, { base64, mode }: PlacedFile, placed: string | undefined): string {
  const [content, present] = [Buffer.from(base64, 'base64'), readIfPresent(path)];
  if (present?.equals(content)) {
    if ((statSync(path).mode & 0o777) !== mode) chmodSync(path, mode);
  } else if (!present || digest(content) !== placed) {
    if (present && digest(present) !== placed) setAside(path, present);
    replaceFile(path, content, mode);
  }
  return digest(content);
}

function withdraw(path: string, placed: string, { home, checkout }: Folders): void {
  const present = readIfPresent(path);
  if (!present || digest(present) !== placed) return;
  rmSync(path);
  try {
    // An agent would take an empty folder for a broken skill.
    if (![home, checkout].includes(dirname(path))) rmdirSync(dirname(path));
  } catch {
    // The folder holds other files, and stays.
  }
}

function readRecord(path: string): Record<string, string> {
  try {
    return { ...(JSON.parse(String(readIfPresent(path))) as Record<string, string>) };
  } catch {
    // With no record, every existing file counts as the user's.
    return {};
  }
}

/** Places every file that can be placed, and then throws one error that names the others. */
export function placeFiles(files: PlacedFile[], folders: Folders): void {
  const recordPath = join(folders.state, 'placed.json');
  const before = readRecord(recordPath);
  const record = { ...before };
  const faults: string[] = [];
  const attempt = (path: string, step: (located: string) => void): void => {
    try {
      step(locate(path, folders));
    } catch (error) {
      faults.push(`${path}: ${(error as Error).message}`);
    }
  };
  const wanted = new Set(files.map(({ path }) => path));
  for (const [path, placed] of Object.entries(before).filter(([one]) => !wanted.has(one))) {
    attempt(path, (located) => {
      withdraw(located, placed, folders);
      delete record[path];
    });
  }
  for (const file of files)
    attempt(file.path, (located) => (record[file.path] = place(located, file, before[file.path])));
  if (JSON.stringify(record) !== JSON.stringify(before)) replaceFile(recordPath, JSON.stringify(record));
  if (faults.length > 0) throw new Error(faults.join('; '));
}
