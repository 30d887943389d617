// Turns an entry into the chunks that search reads, each with its weighted terms.
import { MAX } from '../../core/limits.ts';
import { ApiError } from '../../core/api-error.ts';
import { tokens } from '../../../search/terms.ts';
import type { ChunkRecord, EntryRecord } from '../storage/records.ts';
import { split } from './split.ts';

// BM25's usual constants. The typical length is fixed, so that a chunk's weights do not depend on the other chunks.
const SATURATION = 1.2;
const LENGTH_EFFECT = 0.75;
const TYPICAL_LENGTH = 120;

const termsIn = (...texts: (string | undefined)[]): string[] =>
  Array.from(tokens(texts.filter(Boolean).join('\n')), ({ term }) => term);

function weigh(fields: [terms: string[], worth: number][]): Pick<ChunkRecord, 'terms' | 'weights'> {
  const counts = new Map<string, number>();
  for (const [terms, worth] of fields) for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + worth);
  const weights = Array.from(counts.values(), (count) => count / (count + SATURATION));
  return { terms: [...counts.keys()], weights };
}

export function chunksOf(entry: EntryRecord): ChunkRecord[] {
  const { _id, space, tags, updatedAt, content } = entry;
  const spans = split(content)
    .take(MAX.chunks + 1)
    .toArray();
  if (spans.length > MAX.chunks) {
    throw new ApiError(400, `The content has more than ${MAX.chunks} sections: store it in parts`);
  }
  const title = termsIn(entry.title);
  const labels = termsIn(entry.source, entry.sessionId, ...tags);
  let terms = 0;
  return spans.map(({ start, end, headings }, index) => {
    const text = content.slice(start, end);
    const body = termsIn(text);
    const weighted = weigh([
      [body, 1 / (1 - LENGTH_EFFECT + (LENGTH_EFFECT * body.length) / TYPICAL_LENGTH)],
      [termsIn(...headings), 1],
      // A search for the title should open a document at its start.
      [title, index === 0 ? 4 : 1],
      [index === 0 ? labels : [], 2],
    ]);
    terms += weighted.terms.length;
    if (terms > MAX.terms) {
      throw new ApiError(400, `The content has more than ${MAX.terms} search terms: store it in parts`);
    }
    const section = headings.join(' > ') || undefined;
    return { _id: `${_id}:${index}`, entry: _id, space, tags, updatedAt, offset: start, section, text, ...weighted };
  });
}
