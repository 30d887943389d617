// Ingesting a document. Only what changed at its source is written, so that a correction made in memory stays.
import type { Filed, Filing, Origin } from '../../core/origin.ts';
import type { Entry, NewDocument } from '../../core/schemas.ts';
import { firstRevision, madeBefore, nextRevision, writeEntry, type Scope } from './entries.ts';
import { digestOf, entryOf, ingestionOf, requestOf, type EntryRecord, type Ingestion } from '../storage/records.ts';
import { matchSource, type SourceMatch } from './sources.ts';

const FIELDS = ['title', 'content', 'shared'] as const;

/** Returns what the document's source held when it was last ingested. */
function lastIngestion(stored: EntryRecord, given: Ingestion, { modifiedAt }: Origin): Ingestion {
  const last = stored.ingestion ?? ingestionOf(stored);
  // With no record of its file, a document may hold a correction that is older than any digest.
  const fileIsUnchanged = modifiedAt && (modifiedAt < stored.updatedAt || given.content === last.content);
  return !last.file && stored.revision > 1 && fileIsUnchanged ? { ...given, shared: last.shared } : last;
}

function changesIn({ title, content, shared }: NewDocument, given: Ingestion, last: Ingestion): Partial<Entry> {
  return {
    ...(given.title !== last.title && { title }),
    ...(given.content !== last.content && { content }),
    // An ingest can always make a document private, but does not share a document again that was made private.
    ...(shared !== undefined && !(shared && last.shared) && { shared }),
  };
}

function correctionIn(stored: EntryRecord, entry: Entry, fields: NewDocument, last: Ingestion): Filing['correction'] {
  if (stored.content !== entry.content && digestOf(stored.content) !== last.content) return 'replaced';
  return FIELDS.some((field) => (fields[field] ?? entry[field]) !== entry[field]) ? 'kept' : undefined;
}

function revise(stored: EntryRecord, fields: NewDocument, origin: Origin) {
  const given = ingestionOf(fields);
  const last = lastIngestion(stored, given, origin);
  const entry = nextRevision(entryOf(stored), changesIn(fields, given, last));
  const { file, repository } = origin.file ? origin : last;
  const ingestion: Ingestion = { ...given, shared: fields.shared ?? last.shared, file, repository };
  return { entry, ingestion, correction: correctionIn(stored, entry, fields, last) };
}

const matchRequest = async (scope: Scope, request: string) => ({ request, stored: await madeBefore(scope, request) });

/** A document that is replaced keeps its id, tags and relations, and unless told otherwise, who can see it. */
export function ingestDocument({ db, ...holder }: Scope, fields: NewDocument, origin: Origin): Promise<Filed> {
  return db.transaction(async (session) => {
    const scope = { db, ...holder, session };
    // A document with no source is known again only by all that it holds, as after a lost reply.
    const { source, stored, request }: SourceMatch & { request?: string } =
      fields.source === undefined
        ? await matchRequest(scope, requestOf(firstRevision(holder, 'document', fields)))
        : await matchSource(scope, fields.source, fields.content, origin);
    const { entry, ingestion, correction } = stored
      ? revise(stored, fields, origin)
      : {
          entry: firstRevision(holder, 'document', { ...fields, source }),
          ingestion: { ...ingestionOf(fields), file: origin.file, repository: origin.repository },
        };
    const { id, shared } = entry;
    const answer = { id, shared, filing: origin.file && source ? { source, correction } : undefined };
    if (stored && FIELDS.every((field) => stored[field] === entry[field])) {
      await db.entries.updateOne({ _id: id }, { $set: { ingestion } }, { session });
      return { ...answer, outcome: 'unchanged', chunks: await db.chunks.countDocuments({ entry: id }, { session }) };
    }
    const chunks = await writeEntry(db, { ...entry, ingestion, request }, session, stored);
    return { ...answer, outcome: stored ? 'replaced' : 'created', chunks };
  });
}
