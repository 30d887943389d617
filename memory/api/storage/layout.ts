// The schema version and the indexes.
import type { Db, IndexDescription } from 'mongodb';
import type { MetaRecord } from './records.ts';

/** Raise this version, with a step in `prepareLayout`, when a record's shape or the terms of a text change. */
export const SCHEMA_VERSION = 2;

/** A database stays at version 1, which release 0.1.0 can open, until it holds a person's entry or an earlier version. */
const FIRST_VERSION = 1;

export class LaterSchema extends Error {}

const INDEXES: Record<string, IndexDescription[]> = {
  entries: [
    { key: { space: 1, kind: 1, updatedAt: -1, _id: -1 } },
    { key: { owner: 1, _id: 1 } },
    { key: { owner: 1, source: 1 }, unique: true, partialFilterExpression: { source: { $exists: true } } },
    {
      key: { owner: 1, request: 1 },
      unique: true,
      partialFilterExpression: { request: { $exists: true }, revision: 1 },
    },
    { key: { owner: 1, sessionId: 1, createdAt: 1, _id: 1 }, partialFilterExpression: { kind: 'episode' } },
  ],
  chunks: [{ key: { space: 1 } }, { key: { entry: 1 } }, { key: { model: 1 } }],
  versions: [{ key: { entry: 1, revision: 1 }, unique: true }],
  relations: [{ key: { from: 1, _id: 1 } }, { key: { to: 1, _id: 1 } }],
};

export async function prepareLayout(db: Db): Promise<void> {
  const meta = db.collection<MetaRecord>('meta');
  const schema = await meta.findOneAndUpdate(
    { _id: 'schema' },
    { $setOnInsert: { version: FIRST_VERSION } },
    { upsert: true, returnDocument: 'after' },
  );
  if (schema?.version && schema.version > SCHEMA_VERSION) {
    throw new LaterSchema(
      `the database has schema version ${schema.version}, and this release knows only up to ${SCHEMA_VERSION}: upgrade Cortex`,
    );
  }
  await meta.updateOne({ _id: 'owners' }, { $setOnInsert: { since: new Date().toISOString() } }, { upsert: true });
  await Promise.all(Object.entries(INDEXES).map(([name, indexes]) => db.collection(name).createIndexes(indexes)));
}
