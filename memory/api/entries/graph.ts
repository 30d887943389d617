// Relations, and the walk along them, which never passes through an entry that the caller cannot see.
import { hash } from 'node:crypto';
import { ApiError } from '../../core/api-error.ts';
import { MAX } from '../../core/limits.ts';
import type { Graph, GraphNode, NewRelation, Relation } from '../../core/schemas.ts';
import { BOUNDED, type Database } from '../storage/database.ts';
import { notFound, ownEntry, readEntry, type Scope } from './entries.ts';
import { changeableBy, OPENING_ONLY, summaryOf, visibleTo } from '../storage/records.ts';
import type { EntryRecord, RelationRecord } from '../storage/records.ts';

export const relationOf = ({ _id, from, to, type }: RelationRecord): Relation => ({ id: _id, from, to, type });

/**
 * The id is a hash of the fields, so storing a relation again changes nothing. An end may be deleted meanwhile:
 * this looks for the ends after it has written, and `deleteEntries` looks for relations after it has, so one of the two
 * sees the other. A lock on the ends would make all relations to one entry wait for each other.
 */
export async function writeRelation(db: Database, { from, to, type }: NewRelation) {
  const id = `rel_${hash('sha256', `${from} ${to} ${type}`).slice(0, 20)}`;
  const result = await db.relations.updateOne({ _id: id }, { $setOnInsert: { from, to, type } }, { upsert: true });
  const present = await db.entries.distinct('_id', { _id: { $in: [from, to] } });
  const missing = [from, to].find((end) => !present.includes(end));
  if (missing) await db.relations.deleteOne({ _id: id });
  return { id, missing, isNew: result.upsertedCount > 0 && !missing };
}

export async function relate(scope: Scope, fields: NewRelation): Promise<Relation> {
  const from = await ownEntry(scope, fields.from);
  const to = await readEntry(scope, fields.to);
  // The relation would be the workspace's, so others could export it and delete it.
  if (!from.person && to.person && !to.shared) {
    throw new ApiError(
      403,
      `${from.id} is the workspace's and ${to.id} is private to you: relate them the other way round`,
    );
  }
  const { id, missing } = await writeRelation(scope.db, fields);
  if (missing) throw notFound(missing);
  return { id, ...fields };
}

/** The owner of `from` can delete a relation whatever has become of `to`. Once `from` is gone, anyone can. */
export async function deleteRelation(scope: Scope, id: string): Promise<void> {
  const { db } = scope;
  const relation = await db.relations.findOne({ _id: id });
  if (!relation) throw notFound(id);
  if (await db.entries.countDocuments({ _id: relation.from, $nor: [changeableBy(scope)] })) {
    const ends = [...new Set([relation.from, relation.to])];
    const visible = await db.entries.countDocuments({ _id: { $in: ends }, ...visibleTo(scope) });
    if (visible < ends.length) throw notFound(id);
    await ownEntry(scope, relation.from);
  }
  await db.relations.deleteOne({ _id: id });
}

type Step = RelationRecord & { other: EntryRecord };

/** Hidden ends are dropped before the limit, or they would crowd out the others and show in `truncated`. */
function stepsFrom(scope: Scope, ids: string[], near: 'from' | 'to'): Promise<Step[]> {
  const localField = near === 'from' ? 'to' : 'from';
  const pipeline = [{ $match: visibleTo(scope) }, OPENING_ONLY];
  const { db } = scope;
  return db.relations
    .aggregate<Step>(
      [
        { $match: { [near]: { $in: ids } } },
        { $sort: { [near]: 1, _id: 1 } },
        { $lookup: { from: db.entries.collectionName, localField, foreignField: '_id', pipeline, as: 'other' } },
        { $unwind: '$other' },
        { $limit: MAX.relations + 1 },
      ],
      { ...BOUNDED, batchSize: MAX.relations + 2 },
    )
    .toArray();
}

function nodeOf(record: EntryRecord, depth: number): GraphNode {
  const { id, kind, owner, person, title } = summaryOf(record);
  return { id, kind, owner, person, title, depth };
}

export async function walk(scope: Scope, id: string, maxDepth: number): Promise<Graph> {
  const match = { $match: { _id: id, ...visibleTo(scope) } };
  const root = await scope.db.entries.aggregate<EntryRecord>([match, OPENING_ONLY]).next();
  if (!root) throw notFound(id);
  const nodes = new Map([[id, nodeOf(root, 0)]]);
  const relations = new Map<string, Relation>();
  let truncated = false;

  for (let depth = 1; depth <= maxDepth && !truncated; depth++) {
    const frontier = [...nodes.values()].filter((node) => node.depth === depth - 1).map((node) => node.id);
    if (frontier.length === 0) break;
    const steps = await Promise.all([stepsFrom(scope, frontier, 'from'), stepsFrom(scope, frontier, 'to')]);
    for (const step of steps.flat()) {
      if (relations.has(step._id)) continue;
      const isNew = !nodes.has(step.other._id);
      if (relations.size === MAX.relations || (isNew && nodes.size === MAX.nodes)) {
        truncated = true;
        continue;
      }
      if (isNew) nodes.set(step.other._id, nodeOf(step.other, depth));
      relations.set(step._id, relationOf(step));
    }
  }
  return { nodes: [...nodes.values()], relations: [...relations.values()], truncated };
}
