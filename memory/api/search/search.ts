// BM25 over MongoDB's index of terms. A `$text` index knows nothing of how rare a word is, reads quotes and minus
// signs as operators, cannot split CJK text or identifiers, and scores every match however many there are.
import type { Filter } from 'mongodb';
import { MAX } from '../../core/limits.ts';
import type { Hit, Search } from '../../core/schemas.ts';
import { queryTerms } from '../../../search/terms.ts';
import { BOUNDED } from '../storage/database.ts';
import type { Scope } from '../entries/entries.ts';
import { BY_TAG, BY_TERM } from '../storage/layout.ts';
import { OPENING_ONLY, summaryOf, visibleTo, type ChunkRecord, type EntryRecord } from '../storage/records.ts';
import { snippetOf } from './snippet.ts';

/** A term's count stops here, and only this many of its chunks, the newest, are scored. */
export const COMMON = 2000;
/** Rarity is relative to the query's commonest term, or to this floor, since counting all chunks would be slow. */
const LEAST_CORPUS = 50;

interface Term {
  term: string;
  count: number;
  rarity: number;
}

interface Scored {
  /** The entry's id. */
  _id: string;
  chunk: string;
  score: number;
  updatedAt: string;
}

type Hint = typeof BY_TERM | typeof BY_TAG;

const countOf = ({ db, ...caller }: Scope, filter: Filter<ChunkRecord>, hint: Hint): Promise<number> =>
  db.chunks.countDocuments({ ...visibleTo(caller), ...filter }, { hint, limit: COMMON, ...BOUNDED });

/** Returns the query's terms, rarest first. Only visible chunks count, so a score reveals nothing of others. */
async function termsOf(scope: Scope, query: string): Promise<Term[]> {
  const counted = await Promise.all(
    queryTerms(query)
      .slice(0, MAX.queryTerms)
      .map(async (term) => ({ term, count: await countOf(scope, { terms: term }, BY_TERM) })),
  );
  const corpus = Math.max(LEAST_CORPUS, ...counted.map(({ count }) => count));
  return counted
    .filter(({ count }) => count > 0)
    .map((term) => ({ ...term, rarity: Math.log(1 + corpus / term.count) }))
    .sort((a, b) => a.count - b.count);
}

const scoreFor = ({ term, rarity }: Term): object => ({
  $let: {
    vars: { at: { $indexOfArray: ['$terms', { $literal: term }] } },
    in: { $cond: [{ $lt: ['$$at', 0] }, 0, { $multiply: [rarity, { $arrayElemAt: ['$weights', '$$at'] }] }] },
  },
});

class Ranking {
  readonly #best = new Map<string, Scored>();
  readonly #scope: Scope;
  readonly #terms: Term[];
  readonly #search: Search;

  constructor(scope: Scope, terms: Term[], search: Search) {
    [this.#scope, this.#terms, this.#search] = [scope, terms, search];
  }

  /** Scores the chunks that match the filter against all terms of the query, and keeps each entry's best chunk. */
  async consider(filter: Filter<ChunkRecord>, hint: Hint): Promise<void> {
    const { tags = [], limit } = this.#search;
    const pipeline = [
      { $match: { ...visibleTo(this.#scope), ...filter, ...(tags.length > 0 && { tags: { $all: tags } }) } },
      { $sort: { updatedAt: -1, _id: 1 } },
      { $limit: COMMON },
      { $project: { entry: 1, offset: 1, updatedAt: 1, score: { $add: this.#terms.map(scoreFor) } } },
      { $sort: { score: -1, offset: 1 } },
      {
        $group: {
          _id: '$entry',
          chunk: { $first: '$_id' },
          score: { $first: '$score' },
          updatedAt: { $first: '$updatedAt' },
        },
      },
      { $sort: { score: -1, updatedAt: -1, _id: 1 } },
      { $limit: limit },
    ];
    for await (const scored of this.#scope.db.chunks.aggregate<Scored>(pipeline, { hint, ...BOUNDED })) {
      if (scored.score > (this.#best.get(scored._id)?.score ?? 0)) this.#best.set(scored._id, scored);
    }
  }

  top(): Scored[] {
    return [...this.#best.values()]
      .sort((a, b) => b.score - a.score || b.updatedAt.localeCompare(a.updatedAt) || a._id.localeCompare(b._id))
      .slice(0, this.#search.limit);
  }

  /** Whether a chunk that has only these terms could still be among the results. */
  hasRoomFor(terms: Term[]): boolean {
    const last = this.top()[this.#search.limit - 1];
    return terms.reduce((sum, { rarity }) => sum + rarity, 0) > (last?.score ?? 0);
  }
}

/** When the oldest of the chunks that are scored for a common term was written. The sparser the term, the earlier. */
async function horizonOf({ db, ...caller }: Scope, term: string): Promise<string> {
  const oldest = await db.chunks.findOne<Pick<ChunkRecord, 'updatedAt'>>(
    { ...visibleTo(caller), terms: term },
    { hint: BY_TERM, sort: { updatedAt: -1 }, skip: COMMON - 1, projection: { _id: 0, updatedAt: 1 }, ...BOUNDED },
  );
  return oldest?.updatedAt ?? '';
}

/** With `$all`, MongoDB reads every chunk of the first term. Here only the sparsest term can use the index. */
async function havingAll(scope: Scope, common: Term[]): Promise<Filter<ChunkRecord>> {
  const dated = await Promise.all(common.map(async ({ term }) => ({ term, horizon: await horizonOf(scope, term) })));
  const [sparsest, ...others] = dated.sort((a, b) => a.horizon.localeCompare(b.horizon)).map(({ term }) => term);
  return { terms: sparsest, $nor: others.map((term) => ({ terms: { $ne: term } })) };
}

async function rank(scope: Scope, terms: Term[], search: Search): Promise<Scored[]> {
  const ranking = new Ranking(scope, terms, search);
  const [tag] = search.tags ?? [];
  if (tag !== undefined && (await countOf(scope, { tags: tag }, BY_TAG)) < COMMON) {
    await ranking.consider({}, BY_TAG);
    return ranking.top();
  }
  const common = terms.filter(({ count }) => count >= COMMON);
  for (const [index, { term }] of terms.entries()) {
    if (!ranking.hasRoomFor(terms.slice(index))) break;
    // A chunk with all of the common words is found however old it is.
    if (common.length > 1 && term === common[0]?.term) {
      await ranking.consider(await havingAll(scope, common), BY_TERM);
    }
    await ranking.consider({ terms: term }, BY_TERM);
  }
  return ranking.top();
}

export async function searchEntries(scope: Scope, search: Search): Promise<Hit[]> {
  const { db, ...caller } = scope;
  const terms = await termsOf(scope, search.query);
  if (terms.length === 0) return [];
  const top = await rank(scope, terms, search);
  const among = (ids: string[]) => ({ _id: { $in: ids }, ...visibleTo(caller) });
  const byId = { hint: { _id: 1 } };
  const [chunks, entries] = await Promise.all([
    db.chunks.find(among(top.map(({ chunk }) => chunk)), { ...byId, projection: { terms: 0, weights: 0 } }).toArray(),
    db.entries.aggregate<EntryRecord>([{ $match: among(top.map(({ _id }) => _id)) }, OPENING_ONLY], byId).toArray(),
  ]);
  const rarities = new Map(terms.map(({ term, rarity }) => [term, rarity]));
  return top.flatMap((scored): Hit[] => {
    const chunk = chunks.find(({ _id }) => _id === scored.chunk);
    const entry = entries.find(({ _id }) => _id === scored._id);
    // The entry was deleted, or made private, after it was ranked.
    if (!chunk || !entry) return [];
    const { section, offset, text } = chunk;
    const score = Number(scored.score.toPrecision(3));
    return [{ ...summaryOf(entry), snippet: snippetOf(text, rarities), section, offset, score }];
  });
}
