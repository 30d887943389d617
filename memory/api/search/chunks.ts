// Turns an entry into the chunks that search reads, each with its weighted terms.
import { MAX } from '../../core/limits.ts';
import { ApiError } from '../../core/api-error.ts';
import { termsIn, weigh } from '../../../search/weights.ts';
import type { ChunkRecord, EntryRecord } from '../storage/records.ts';
import { split } from './split.ts';

/** In terms. */
const TYPICAL_LENGTH = 120;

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
    const weighted = weigh(
      termsIn(text),
      TYPICAL_LENGTH,
      [termsIn(...headings), 1],
      // A search for the title should open a document at its start.
      [title, index === 0 ? 4 : 1],
      [index === 0 ? labels : [], 2],
    );
    terms += weighted.terms.length;
    if (terms > MAX.terms) {
      throw new ApiError(400, `The content has more than ${MAX.terms} search terms: store it in parts`);
    }
    const section = headings.join(' > ') || undefined;
    return { _id: `${_id}:${index}`, entry: _id, space, tags, updatedAt, offset: start, section, text, ...weighted };
  });
}
