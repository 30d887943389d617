// Browsing: the latest entries, and the conversations of a caller and its workspace.
import { kind as kinds, type Conversation, type Detail, type Entry, type Kind } from '../../core/schemas.ts';
import type { Page, Summary } from '../../core/schemas.ts';
import { mayChange } from '../../core/holder.ts';
import { oneLine, shorten } from '../../core/slice.ts';
import { BOUNDED } from '../storage/database.ts';
import { readEntry, type Scope } from './entries.ts';
import { pageFrom, pageStages, type Paging } from '../storage/pages.ts';
import { changeableBy, entryOf, OPENING_ONLY, summaryOf, visibleTo, type EntryRecord } from '../storage/records.ts';

export async function listEntries({ db, ...caller }: Scope, paging: Paging & { kind?: Kind }): Promise<Page<Summary>> {
  // Every kind is named, so that the index gives the order.
  const match = { ...visibleTo(caller), kind: { $in: paging.kind ? [paging.kind] : kinds.options } };
  const pipeline = [{ $match: match }, ...pageStages('updatedAt', -1, paging), OPENING_ONLY];
  const found = await db.entries.aggregate<EntryRecord>(pipeline, BOUNDED).map(summaryOf).toArray();
  return pageFrom(found, paging, ({ updatedAt, id }) => [updatedAt, id]);
}

export async function listConversations({ db, ...caller }: Scope, paging: Paging): Promise<Page<Conversation>> {
  const pipeline = [
    { $match: { ...changeableBy(caller), kind: 'episode' } },
    { $sort: { sessionId: 1, createdAt: 1, _id: 1 } },
    OPENING_ONLY,
    {
      $group: {
        _id: '$sessionId',
        messages: { $sum: 1 },
        opening: { $first: '$content' },
        updatedAt: { $last: '$createdAt' },
      },
    },
    ...pageStages('updatedAt', -1, paging),
  ];
  const found = await db.entries
    .aggregate<Conversation & { _id: string }>(pipeline, BOUNDED)
    .map(({ _id, opening, ...rest }) => ({ ...rest, sessionId: _id, opening: shorten(oneLine(opening), 160) }))
    .toArray();
  return pageFrom(found, paging, ({ updatedAt, sessionId }) => [updatedAt, sessionId]);
}

function messages({ db, ...caller }: Scope, sessionId: string, direction: 1 | -1, paging: Paging): Promise<Entry[]> {
  const match = { ...changeableBy(caller), kind: 'episode', sessionId };
  const pipeline = [{ $match: match }, ...pageStages('createdAt', direction, paging)];
  return db.entries.aggregate<EntryRecord>(pipeline, BOUNDED).map(entryOf).toArray();
}

export async function listMessages(scope: Scope, sessionId: string, paging: Paging): Promise<Page<Entry>> {
  return pageFrom(await messages(scope, sessionId, 1, paging), paging, ({ createdAt, id }) => [createdAt, id]);
}

export async function readDetail(scope: Scope, id: string): Promise<Detail> {
  const entry = await readEntry(scope, id);
  const { sessionId, createdAt } = entry;
  if (sessionId === undefined || !mayChange(scope, entry)) return entry;
  const neighbour = async (direction: 1 | -1) =>
    (await messages(scope, sessionId, direction, { limit: 0, cursor: [createdAt, id] }))[0]?.id;
  const [previous, next] = await Promise.all([neighbour(-1), neighbour(1)]);
  return { ...entry, previous, next };
}
