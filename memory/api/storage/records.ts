// The records in the database, and their conversion to and from what callers see.
import { hash, randomBytes } from 'node:crypto';
import type { Binary, Filter } from 'mongodb';
import { z } from 'zod';
import { holderOf, keyOf, type Holder } from '../../core/holder.ts';
import { digest, type Entry, type Kind, type NewRelation, type Summary, type Version } from '../../core/schemas.ts';
import { MAX } from '../../core/limits.ts';
import { shorten } from '../../core/slice.ts';
import { plainText } from '../search/plain-text.ts';

/** What a document's source held at its last ingest, and which file that was. An edit does not change this record. */
export const ingestion = z.object({
  title: digest,
  content: digest,
  shared: z.boolean(),
  file: digest.optional(),
  repository: digest.optional(),
});

export type Ingestion = z.output<typeof ingestion>;

export interface StoredEntry extends Entry {
  ingestion?: Ingestion;
  /** A digest of the request that made the entry, by which a retry of that request is known. */
  request?: string;
}

/** Times are ISO strings of one length, which sort as times do. */
export interface EntryRecord extends Omit<StoredEntry, 'id' | 'person'> {
  _id: string;
  /** The key of its holder, which for a person's entry names the workspace and the person. */
  owner: string;
  /** Who can see the entry: `owner`, or SHARED. No other field decides that. */
  space: string;
}

/** A searchable part of an entry. An entry's chunks are replaced whenever the entry is. */
export interface ChunkRecord extends Pick<EntryRecord, 'space' | 'tags' | 'updatedAt'> {
  _id: string;
  entry: string;
  offset: number;
  section?: string;
  text: string;
  terms: string[];
  /** How well the chunk answers each of `terms`, from 0 to 1. */
  weights: number[];
  /** The digest of the model that made `vector`. A chunk with another model, or with none, is in the backlog. */
  model?: string;
  /**
   * That digest again, and then a signed byte for each dimension. A change event leaves out a field whose value stays,
   * as the bytes alone would when a model moves to another address.
   */
  vector?: Binary;
}

/** What an entry held until an edit or an ingest replaced it. */
export interface VersionRecord extends Version {
  entry: string;
}

/** A relation belongs to the owner of `from`, and is seen by whoever can see both ends. */
export interface RelationRecord extends NewRelation {
  _id: string;
}

/** The uid of the workspace that last owned the entries of a workspace name. */
export interface OwnerRecord {
  _id: string;
  uid: string;
}

/** `schema` has the version of the layout, and `owners` the time since which owners are recorded. */
export interface MetaRecord {
  _id: 'schema' | 'owners';
  version?: number;
  since?: string;
}

/** No workspace can have this name. */
const SHARED = '*';
const PREFIXES: Record<Kind, string> = { note: 'note', document: 'doc', episode: 'msg' };

export const hasKind = (id: string, kind: Kind): boolean => id.startsWith(PREFIXES[kind]);

export const newId = (kind: Kind): string => `${PREFIXES[kind]}_${randomBytes(10).toString('hex')}`;

const keysOf = (caller: Holder): string[] => (caller.person ? [keyOf(caller), caller.workspace] : [caller.workspace]);

export const visibleTo = (caller: Holder): { space: { $in: string[] } } => ({
  space: { $in: [...keysOf(caller), SHARED] },
});

export const changeableBy = (caller: Holder): { owner: { $in: string[] } } => ({ owner: { $in: keysOf(caller) } });

/** A person's entries, or a workspace's with those of all its people. This is for administrators, and never for a caller. */
export function heldWithin(holder: Holder): Filter<EntryRecord> {
  const key = keyOf(holder);
  return holder.person ? { owner: key } : { $or: [{ owner: key }, { owner: { $gt: `${key}~`, $lt: `${key}~~` } }] };
}

export function recordOf({ id, person, ...fields }: StoredEntry): EntryRecord {
  const owner = keyOf({ workspace: fields.owner, person });
  return { ...fields, _id: id, owner, space: fields.shared ? SHARED : owner };
}

export function entryOf({ _id, space: _space, ...fields }: EntryRecord): StoredEntry {
  const { workspace, person } = holderOf(fields.owner);
  return { id: _id, ...fields, owner: workspace, ...(person && { person }) };
}

export const digestOf = (text: string): string => hash('sha256', text);

export const requestOf = (entry: Entry): string =>
  digestOf(JSON.stringify([entry.kind, entry.title, entry.content, entry.tags, entry.shared]));

export const ingestionOf = (text: { title?: string; content: string; shared?: boolean }): Ingestion => ({
  title: digestOf(text.title ?? ''),
  content: digestOf(text.content),
  shared: text.shared ?? false,
});

/** A pipeline stage that leaves the bulk of a document in the database. */
export const OPENING_ONLY = { $set: { content: { $substrCP: ['$content', 0, 2 * MAX.snippet] } } };

export const previewOf = (id: string, content: string): string =>
  shorten(plainText(content, hasKind(id, 'document')), MAX.snippet);

export function summaryOf(record: EntryRecord): Summary {
  const { id, kind, owner, person, shared, tags, source, sessionId, updatedAt } = entryOf(record);
  const snippet = previewOf(id, record.content);
  const title = record.title ?? shorten(record.role ? `${record.role}: ${snippet}` : snippet, 80);
  return { id, kind, title, snippet, owner, person, shared, tags, source, sessionId, updatedAt };
}
