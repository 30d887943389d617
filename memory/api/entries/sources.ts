// Finds the stored document that a text is a new version of. Files of different projects can have the same source.
import { keyOf } from '../../core/holder.ts';
import { MAX } from '../../core/limits.ts';
import { ApiError } from '../../core/api-error.ts';
import { isSameFile, type FilesOfFolder, type Folder, type Origin } from '../../core/origin.ts';
import type { Scope } from './entries.ts';
import { digestOf, type EntryRecord } from '../storage/records.ts';

export interface SourceMatch {
  source?: string;
  stored?: EntryRecord;
}

type Candidate = Pick<EntryRecord, '_id' | 'source' | 'ingestion'>;

/** A document with no record of its file needs the very same text, since projects made from one template differ little. */
const cameWith = (stored: EntryRecord, content: string): boolean =>
  stored.content === content || stored.ingestion?.content === digestOf(content);

function freeSource(source: string, project: string, candidates: Candidate[]): string {
  const taken = new Set(candidates.map((one) => one.source));
  let free = source;
  for (let number = 1; taken.has(free); number++) free = `${source} (${project}${number > 1 ? ` ${number}` : ''})`;
  if (free.length <= MAX.source) return free;
  throw new ApiError(400, `source: another folder's file has it, and it is too long to add to: give a shorter prefix`);
}

export async function matchSource(scope: Scope, source: string, content: string, origin: Origin): Promise<SourceMatch> {
  const { db, session } = scope;
  // A person's text never replaces the workspace's document, which others can read.
  const owner = keyOf(scope);
  const read = async (name = source) => (await db.entries.findOne({ owner, source: name }, { session })) ?? undefined;
  if (origin.file === undefined || origin.project === undefined) return { source, stored: await read() };

  const withProject = { $gt: `${source} (`, $lt: `${source} )` };
  const candidates = await db.entries
    .find({ $or: [source, withProject].map((match) => ({ owner, source: match })) }, { session })
    .project<Candidate>({ source: 1, ingestion: 1 })
    .toArray();
  const own = candidates.find(({ ingestion = {} }) => isSameFile(ingestion, origin));
  const stored = await read(own?.source);
  const isOwn = stored && (own || (!stored.ingestion?.file && cameWith(stored, content)));
  return isOwn ? { source: stored.source, stored } : { source: freeSource(source, origin.project, candidates) };
}

/** The caller's documents that `cortex memory ingest` has made from files. */
export async function listFiles({ db, ...holder }: Scope, { prefix, after }: Folder): Promise<FilesOfFolder> {
  const source = { $gte: prefix, $lt: `${prefix}\u{10ffff}`, ...(after && { $gt: after }) };
  const found = db.entries.find(
    { owner: keyOf(holder), source, 'ingestion.file': { $exists: true } },
    { sort: { source: 1 }, limit: MAX.page },
  );
  const files = found.map(({ _id: id, source = '', title = '', content, ingestion }) => ({
    ...ingestion,
    id,
    source,
    isCorrected: digestOf(title) !== ingestion?.title || digestOf(content) !== ingestion.content,
  }));
  return { files: await files.toArray() };
}
