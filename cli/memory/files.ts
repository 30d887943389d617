// Finds the documents in a folder, and reads them.
import type { Dirent } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, extname, join } from 'node:path';
import { parse as parseToml } from '@decimalturn/toml-patch';
import { parseDocument } from 'yaml';
import { split } from '../../memory/api/search/split.ts';
import { FRONT_MATTER } from '../../memory/core/front-matter.ts';
import { MAX } from '../../memory/core/limits.ts';
import type { NewDocument } from '../../memory/core/schemas.ts';
import { oneLine, shorten } from '../../memory/core/slice.ts';

/** A fault of one file, which does not stop the others. */
export class FileFault extends Error {}

export interface Listing {
  files: string[];
  /** The paths that were left out, by the reason. */
  leftOut: Map<string, string[]>;
}

export const isDocumentName = (name: string): boolean => /\.(md|mdx|markdown|txt)$/i.test(name);

function reasonToLeaveOut(entry: Dirent): string | undefined {
  if (entry.name.startsWith('.')) return 'hidden';
  if (entry.name === 'node_modules') return 'installed packages';
  if (entry.isSymbolicLink()) return 'links, which could lead out of the folder';
  const isDocument = entry.isFile() && isDocumentName(entry.name);
  return isDocument || entry.isDirectory() ? undefined : 'neither Markdown nor text';
}

/** Paths are relative to `directory`. `progress` is told how many documents have been found, after each folder. */
export async function filesIn(directory: string, progress: (count: number) => void): Promise<Listing> {
  const { files, leftOut }: Listing = { files: [], leftOut: new Map() };
  const folders = [''];
  for (const folder of folders) {
    const entries = await readdir(join(directory, folder), { withFileTypes: true }).catch(() => {
      leftOut.getOrInsert('folders that cannot be read', []).push(folder || '.');
      return [];
    });
    for (const entry of entries) {
      const reason = reasonToLeaveOut(entry);
      const list = reason ? leftOut.getOrInsert(reason, []) : entry.isDirectory() ? folders : files;
      list.push(join(folder, entry.name));
    }
    progress(files.length);
  }
  return { files: files.sort(), leftOut };
}

function declaredTitle(content: string): unknown {
  const matter = FRONT_MATTER.exec(content)?.[0].replace(/^.*|.*$/g, '') ?? '';
  try {
    // With this schema every value is text, so `title: 1.10` keeps its zero.
    return content.startsWith('+++')
      ? (parseToml(matter) as { title?: unknown }).title
      : parseDocument(matter, { schema: 'failsafe' }).get('title');
  } catch {
    return undefined;
  }
}

function titleIn(content: string): string | undefined {
  const title = declaredTitle(content);
  return (
    (typeof title === 'string' && oneLine(title)) ||
    split(content).find(({ headings }) => headings.length > 0)?.headings[0]
  );
}

export async function readDocument(path: string): Promise<Pick<NewDocument, 'title' | 'content'>> {
  const tooLong = new FileFault(`it is longer than ${MAX.document} characters`);
  if ((await stat(path)).size > 3 * MAX.document) throw tooLong;
  const content = await readFile(path)
    .then((bytes) => new TextDecoder('utf-8', { fatal: true }).decode(bytes))
    .catch((error: Error) => {
      throw new FileFault(error instanceof TypeError ? 'it is not UTF-8 text' : error.message);
    });
  if (content.length > MAX.document) throw tooLong;
  return { title: shorten(titleIn(content) ?? basename(path, extname(path)), MAX.title), content };
}
