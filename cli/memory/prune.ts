// Forgets the documents whose files have been deleted.
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { isSameFile, type FilesOfFolder } from '../../memory/core/origin.ts';
import { isDocumentName } from './files.ts';
import { callMemory } from './gateway.ts';
import type { Project } from './project.ts';

type StoredFile = FilesOfFolder['files'][number];

export interface Ingested {
  url: string;
  directory: string;
  /** What the sources start with, with its last slash. */
  root: string;
  project: Project;
}

async function* storedUnder(url: string, prefix: string): AsyncGenerator<StoredFile> {
  for (let after: string | undefined; ;) {
    const { meta } = await callMemory<object, FilesOfFolder>(
      url,
      'search_knowledge',
      { query: 'files' },
      { prefix, after },
    );
    if (!meta) throw new Error('--prune needs a newer release of memory');
    if (meta.files.length === 0) return;
    yield* meta.files;
    after = meta.files.at(-1)?.source;
  }
}

/** A file that merely cannot be read is not gone. */
const isGone = (path: string): Promise<boolean> =>
  lstat(path).then(
    () => false,
    ({ code }: NodeJS.ErrnoException) => code === 'ENOENT' || code === 'ENOTDIR',
  );

/** A file whose source another project had was stored with its project's name after it. */
function withoutProject(path: string): string {
  const suffix = path.matchAll(/ \((?=.*\)$)/g).find(({ index }) => isDocumentName(path.slice(0, index)));
  return path.slice(0, suffix?.index);
}

async function* ofDeletedFiles({ url, directory, root, project }: Ingested): AsyncGenerator<StoredFile> {
  for await (const stored of storedUnder(url, root)) {
    const path = stored.source.slice(root.length);
    const file = withoutProject(path);
    const origin = project.originOf(file);
    // Another clone may be on a branch that lacks the file, so the repository alone does not say that it was deleted.
    const isOwn = stored.file === origin.file && isSameFile(stored, origin);
    if (isOwn && (await isGone(join(directory, file)))) yield stored;
  }
}

/** Says what becomes of each document, and yields that. */
export async function* prune(ingested: Ingested): AsyncGenerator<'kept' | 'dropped'> {
  for await (const { id, source, isCorrected } of ofDeletedFiles(ingested)) {
    if (!isCorrected) await callMemory(ingested.url, 'forget', { id });
    console.log(isCorrected ? `kept ${source}: its file is gone, but it was corrected in memory` : `dropped ${source}`);
    yield isCorrected ? 'kept' : 'dropped';
  }
}
