// Finds the stored document that a text is a new version of. Files of different projects can have the same source.
import { keyOf } from '../../core/holder.ts';
import { MAX } from '../../core/limits.ts';
import type { Origin } from '../../core/origin.ts';
import { ApiError } from '../../core/api-error.ts';
import type { NewDocument } from '../../core/schemas.ts';
import type { Scope } from './entries.ts';
import { digestOf, type EntryRecord } from '../storage/records.ts';

export interface SourceMatch {
  source?: string;
  stored?: EntryRecord;
}

type Candidate = Pick<EntryRecord, '_id' | 'source' | 'ingestion'>;

/** The repository decides if both sides name one, since CI checks different projects out at the same path. */
const isFrom = ({ ingestion }: Candidate, { file, repository }: Origin): boolean =>
  ingestion?.repository && repository ? ingestion.repository === repository : ingestion?.file === file;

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

export async function matchSource(scope: Scope, fields: NewDocument, origin: Origin): Promise<SourceMatch> {
  const { db, session } = scope;
  // A person's text never replaces the workspace's document, which others can read.
  const owner = keyOf(scope);
  const { source } = fields;
  if (source === undefined) return {};
  const read = async (name = source) => (await db.entries.findOne({ owner, source: name }, { session })) ?? undefined;
  if (origin.file === undefined || origin.project === undefined) return { source, stored: await read() };

  const withProject = { $gt: `${source} (`, $lt: `${source} )` };
  const candidates = await db.entries
    .find({ $or: [source, withProject].map((match) => ({ owner, source: match })) }, { session })
    .project<Candidate>({ source: 1, ingestion: 1 })
    .toArray();
  const own = candidates.find((one) => isFrom(one, origin));
  const stored = await read(own?.source);
  const isOwn = stored && (own || (!stored.ingestion?.file && cameWith(stored, fields.content)));
  return isOwn ? { source: stored.source, stored } : { source: freeSource(source, origin.project, candidates) };
}
