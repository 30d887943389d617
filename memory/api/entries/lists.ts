// Browsing: the latest entries, and the conversations of a caller and its workspace.
import { kind as kinds, type Conversation, type Detail, type Entry, type Kind } from '../../core/schemas.ts';
import type { Page } from '../../core/schemas.ts';
import type { Listed, MessagePage } from '../../core/browsing.ts';
import { mayChange } from '../../core/holder.ts';
import { shorten } from '../../core/slice.ts';
import { plainText } from '../search/plain-text.ts';
import { BOUNDED } from '../storage/database.ts';
import { readEntry, type Scope } from './entries.ts';
import { cursorAt, pageFrom, pageStages, type Paging, type Position } from '../storage/pages.ts';
import { changeableBy, entryOf, OPENING_ONLY, summaryOf, visibleTo, type EntryRecord } from '../storage/records.ts';

export interface Listing extends Paging {
  kind?: Kind;
  tag?: string[];
  fold?: boolean;
}

/** The stages that select a page of conversations, each as its latest message. */
function foldedStages({ db, ...caller }: Scope, match: object, paging: Paging): object[] {
  // A caller cannot open another's conversation, so each message that was shared from one stands alone.
  const conversation = { $cond: [{ $in: ['$owner', changeableBy(caller).owner.$in] }, ['$sessionId'], '$_id'] };
  const latest = { $max: { updatedAt: '$updatedAt', id: '$_id' } };
  return [
    { $match: { ...match, kind: 'episode' } },
    { $group: { _id: conversation, latest, messages: { $sum: 1 } } },
    { $project: { _id: '$latest.id', updatedAt: '$latest.updatedAt', messages: 1 } },
    ...pageStages('updatedAt', -1, paging),
    { $lookup: { from: db.entries.collectionName, localField: '_id', foreignField: '_id', as: 'entry' } },
    { $unwind: '$entry' },
    { $replaceWith: { $mergeObjects: ['$entry', { messages: '$messages' }] } },
  ];
}

export async function listEntries(scope: Scope, { kind, tag, fold, ...paging }: Listing): Promise<Page<Listed>> {
  const { entries } = scope.db;
  const match = { ...visibleTo(scope), ...(tag && { tags: { $all: tag } }) };
  // Every kind is named, so that the index gives the order.
  const wanted = kind ? [kind] : kinds.options;
  const folds = fold === true && wanted.includes('episode');
  const page = pageStages('updatedAt', -1, paging);
  const pipeline = [
    { $match: { ...match, kind: { $in: wanted.filter((one) => !folds || one !== 'episode') } } },
    ...page,
    ...(folds
      ? [{ $unionWith: { coll: entries.collectionName, pipeline: foldedStages(scope, match, paging) } }, ...page]
      : []),
    OPENING_ONLY,
  ];
  const found = await entries
    .aggregate<EntryRecord & Pick<Listed, 'messages'>>(pipeline, BOUNDED)
    .map((record) => ({ ...summaryOf(record), messages: record.messages }))
    .toArray();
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
    .map(({ _id, opening, ...rest }) => ({ ...rest, sessionId: _id, opening: shorten(plainText(opening, false), 160) }))
    .toArray();
  return pageFrom(found, paging, ({ updatedAt, sessionId }) => [updatedAt, sessionId]);
}

function messages({ db, ...caller }: Scope, sessionId: string, direction: 1 | -1, paging: Paging): Promise<Entry[]> {
  const match = { ...changeableBy(caller), kind: 'episode', sessionId };
  const pipeline = [{ $match: match }, ...pageStages('createdAt', direction, paging)];
  return db.entries.aggregate<EntryRecord>(pipeline, BOUNDED).map(entryOf).toArray();
}

const positionOf = ({ createdAt, id }: Entry): Position => [createdAt, id];

/** The position after which a page must start to have this message in its middle. */
async function startAround(scope: Scope, sessionId: string, id: string, limit: number): Promise<Position | undefined> {
  const record = await scope.db.entries.findOne({ _id: id, sessionId, ...changeableBy(scope) });
  if (!record) return undefined;
  const half = Math.floor(limit / 2);
  const outside = (await messages(scope, sessionId, -1, { limit: half, cursor: [record.createdAt, id] }))[half];
  return outside && positionOf(outside);
}

export interface Stretch extends Paging {
  sessionId: string;
  before?: Position;
  around?: string;
}

export async function listMessages(scope: Scope, stretch: Stretch): Promise<MessagePage> {
  const { sessionId, limit, before, around } = stretch;
  if (before) {
    const found = await messages(scope, sessionId, -1, { limit, cursor: before });
    const { items, cursor: earlier } = pageFrom(found, stretch, positionOf);
    return { items: items.toReversed(), earlier, cursor: items[0] && cursorAt(positionOf(items[0])) };
  }
  const cursor = around ? await startAround(scope, sessionId, around, limit) : stretch.cursor;
  const page = pageFrom(await messages(scope, sessionId, 1, { limit, cursor }), stretch, positionOf);
  return { ...page, earlier: cursor && page.items[0] && cursorAt(positionOf(page.items[0])) };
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
