// One search: ranks the chunks that the caller can see, and describes the entries of the best.
import { patiently } from '../../../search/model.ts';
import { best, score, type Hit as Found, type Wholes } from '../../../search/rank.ts';
import { entryId, type Backlog, type Hit, type Hits, type Search } from '../../core/schemas.ts';
import type { Scope } from '../entries/entries.ts';
import { OPENING_ONLY, summaryOf, visibleTo, type EntryRecord } from '../storage/records.ts';
import type { SearchEngine } from './engine.ts';
import { plainText } from './plain-text.ts';
import { snippetOf } from './snippet.ts';
import type { Chunk, Space, SpaceScope } from './space.ts';

interface Ranked {
  entry: string;
  chunk: string;
  score: number;
}

/** It was chosen on the last five conversations of LoCoMo. */
const WORDS_WEIGHT = 1.5;
/** A search embeds so small a backlog itself, so that what was just stored is found by its meaning too. */
const [SMALL_BACKLOG, SMALL_BACKLOG_MS] = [32, 1000];

const chunkOf = ({ scope, document }: Found<SpaceScope>): Chunk => scope.space.chunks[document] as Chunk;

/** Of entries that match equally well, the latest leads. */
const ENTRIES: Wholes<SpaceScope> = {
  of: (hit) => chunkOf(hit).entry,
  compare: (a, b) => chunkOf(b).time - chunkOf(a).time || chunkOf(a).entry.localeCompare(chunkOf(b).entry),
};

const backlogIn = (spaces: Space[]): number => spaces.reduce((sum, { backlog }) => sum + backlog.size, 0);

const spacesOf = (engine: SearchEngine, scope: Scope): Promise<Space[]> =>
  engine.spaces.current(visibleTo(scope).space.$in);

export async function backlogOf(engine: SearchEngine, scope: Scope): Promise<Backlog> {
  return { chunks: backlogIn(await spacesOf(engine, scope)), hasModel: engine.model.isOpen };
}

async function embedSmallBacklog(engine: SearchEngine, spaces: Space[]): Promise<void> {
  const count = backlogIn(spaces);
  if (count === 0 || count > SMALL_BACKLOG) return;
  const ids = spaces.flatMap(({ backlog }) => [...backlog]);
  await patiently(engine.backlog.work({ _id: { $in: ids } }), SMALL_BACKLOG_MS);
  await engine.spaces.feed.catchUp();
}

async function describe({ db, ...caller }: Scope, ranked: Ranked[], query: string): Promise<Hit[]> {
  const among = (ids: string[]) => ({ _id: { $in: ids }, ...visibleTo(caller) });
  const byId = { hint: { _id: 1 } };
  const projection = { section: 1, offset: 1, text: 1 };
  const [chunks, entries] = await Promise.all([
    db.chunks.find(among(ranked.map(({ chunk }) => chunk)), { ...byId, projection }).toArray(),
    db.entries
      .aggregate<EntryRecord>([{ $match: among(ranked.map(({ entry }) => entry)) }, OPENING_ONLY], byId)
      .toArray(),
  ]);
  return ranked.flatMap((one): Hit[] => {
    const chunk = chunks.find(({ _id }) => _id === one.chunk);
    const entry = entries.find(({ _id }) => _id === one.entry);
    // The entry was deleted, or made private, after it was ranked.
    if (!chunk || !entry) return [];
    const { section, offset, text } = chunk;
    return [
      {
        ...summaryOf(entry),
        snippet: snippetOf(plainText(text, entry.kind === 'document'), query),
        section,
        offset,
        score: Number(one.score.toPrecision(3)),
      },
    ];
  });
}

function noteOn(hasVector: boolean, spaces: Space[]): string | undefined {
  if (spaces.some(({ isTooLarge }) => isTooLarge))
    return 'Some entries were not searched, because their index does not fit in memory. Raise the memory limit of memory-api.';
  const backlog = backlogIn(spaces);
  if (!hasVector) return 'The search model is not available, so this search went by words alone.';
  return backlog > 0 ? `${backlog} chunks are still being indexed, and were searched by their words alone.` : undefined;
}

export async function searchEntries(engine: SearchEngine, scope: Scope, search: Search): Promise<Hits> {
  const { query: text, skip = 0, limit } = search;
  const [spaces, vector] = await Promise.all([spacesOf(engine, scope), engine.model.embedQuery(text)]);
  if (vector) await embedSmallBacklog(engine, spaces);

  // An id has no meaning to match. Its entry leads, and those that mention it follow.
  const { data: id } = entryId.safeParse(text.trim());
  const scopes = spaces.map((space) => space.scopeFor(search));
  const scored = score({ text, vector: id ? undefined : vector, wordsWeight: WORDS_WEIGHT }, scopes);
  for (const {
    scope: { space, findable },
    scores,
  } of scored) {
    space.conversations.lift(scores, findable);
    const named = id === undefined ? -1 : space.chunks.findIndex((chunk) => chunk?.id === `${id}:0`);
    if (findable[named]) scores[named] = 1 + WORDS_WEIGHT;
  }
  const hits = best(scored, skip + limit + 1, ENTRIES);
  const ranked = hits
    .slice(skip, skip + limit)
    .map((hit) => ({ entry: chunkOf(hit).entry, chunk: chunkOf(hit).id, score: hit.score }));
  const note = noteOn(vector !== undefined, spaces);
  return { results: await describe(scope, ranked, text), more: hits.length > skip + limit, note };
}
