// The order of a space's messages. A reply often lacks the words of its question, so a message gains from those around it.
import { BOUNDED, type Database } from '../storage/database.ts';
import type { EntryRecord } from '../storage/records.ts';

type Message = Pick<EntryRecord, '_id' | 'owner' | 'sessionId' | 'createdAt'>;

interface Turn {
  /** Its chunks, among them those that an edit has replaced. */
  documents: number[];
  /** Sorts as the conversation goes. */
  position: string;
}

/**
 * A message makes up this share of the distance to a better neighbour, so it never passes that neighbour. The shares
 * were chosen on the last five conversations of LoCoMo.
 */
const NEIGHBOURS = [
  { distance: -1, share: 0.7 },
  { distance: 1, share: 0.5 },
  { distance: -2, share: 0.5 },
  { distance: 2, share: 0.5 },
];
const LOOKED_UP_AT_ONCE = 5000;

function liftBy(
  neighbour: (typeof NEIGHBOURS)[number],
  documents: number[],
  own: Float32Array,
  scores: Float32Array,
): void {
  const { distance, share } = neighbour;
  for (let at = Math.max(0, -distance); at < documents.length - Math.max(0, distance); at++) {
    const [document, other] = [documents[at] as number, documents[at + distance] as number];
    const lifted = (1 - share) * (own[document] as number) + share * (own[other] as number);
    if (lifted > (scores[document] as number)) scores[document] = lifted;
  }
}

export class Conversations {
  readonly #turns = new Map<string, Turn[]>();
  /** The documents of the messages whose place is not known yet, since a chunk does not say it. */
  readonly #unplaced = new Map<string, number[]>();

  expect(entry: string, document: number): void {
    this.#unplaced.getOrInsert(entry, []).push(document);
  }

  async place(db: Database): Promise<void> {
    const projection = { owner: 1, sessionId: 1, createdAt: 1 };
    const [all, changed] = [[...this.#unplaced.keys()], new Set<Turn[]>()];
    for (let at = 0; at < all.length; at += LOOKED_UP_AT_ONCE) {
      const ids = all.slice(at, at + LOOKED_UP_AT_ONCE);
      const found = await db.entries.find<Message>({ _id: { $in: ids } }, { projection, ...BOUNDED }).toArray();
      for (const { _id, owner, sessionId, createdAt } of found) {
        const turns = this.#turns.getOrInsert(`${owner} ${sessionId}`, []);
        turns.push({ documents: this.#unplaced.get(_id) ?? [], position: createdAt + _id });
        changed.add(turns);
      }
      for (const id of ids) this.#unplaced.delete(id);
    }
    for (const turns of changed) turns.sort((a, b) => (a.position < b.position ? -1 : Number(a.position > b.position)));
  }

  lift(scores: Float32Array, findable: Uint8Array): void {
    if (this.#turns.size === 0) return;
    const own = scores.slice();
    function bestChunkOf({ documents }: Turn): number | undefined {
      let best: number | undefined;
      for (const document of documents)
        if (findable[document] === 1 && (best === undefined || (own[document] as number) > (own[best] as number)))
          best = document;
      return best;
    }
    for (const turns of this.#turns.values()) {
      const documents = turns.map(bestChunkOf).filter((document) => document !== undefined);
      for (const neighbour of NEIGHBOURS) liftBy(neighbour, documents, own, scores);
    }
  }
}
