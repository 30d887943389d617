// Markdown to chunks: ranges that start at headings, are bounded in length, and together are the whole text.
import markdownIt from 'markdown-it';
import { FRONT_MATTER } from '../../core/front-matter.ts';
import { MAX } from '../../core/limits.ts';
import { characterStart, oneLine, shorten } from '../../core/slice.ts';

export interface Span {
  start: number;
  end: number;
  /** The headings above the span, outermost first. */
  headings: string[];
}

interface Block {
  start: number;
  preamble?: boolean;
  heading?: { level: number; text: string };
}

// Only top-level blocks matter here. The rules for quotes and link definitions take quadratic time on some texts.
const parser = markdownIt('commonmark').enable('table').disable(['inline', 'text_join', 'blockquote', 'reference']);

function blocksOf(text: string): Block[] {
  const lineStarts = [0, ...Array.from(text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
  const body = text.replace(/^\ufeff/, '').replace(FRONT_MATTER, (matter) => matter.replace(/[^\r\n]/g, ' '));
  const parsed = parser.parse(body, {});
  const blocks = parsed.flatMap(({ type, tag, map, level }, index): Block[] => {
    if (level > 0 || !map) return [];
    const start = lineStarts[map[0]] ?? text.length;
    if (type !== 'heading_open') return [{ start }];
    const title = shorten(oneLine(parsed[index + 1]?.content ?? ''), 100);
    return [{ start, heading: { level: Number(tag.slice(1)), text: title } }];
  });
  // Blank lines and front matter are no block to the parser.
  return blocks[0]?.start === 0 ? blocks : [{ start: 0, preamble: true }, ...blocks];
}

/** Where to end a chunk inside a block that is too long for one: after a line, or else a sentence, or else a word. */
function cutAfter(text: string, start: number): number {
  const half = MAX.chunk / 2;
  const window = text.slice(start + half, start + MAX.chunk);
  for (const separator of ['\n', '. ', '。', ' ']) {
    const at = window.lastIndexOf(separator);
    if (at >= 0) return start + half + at + separator.length;
  }
  return characterStart(text, start + MAX.chunk);
}

export function* split(text: string): Generator<Span> {
  const blocks = blocksOf(text);
  let trail: NonNullable<Block['heading']>[] = [];
  let start = 0;
  let hasBody = false;

  // A heading with no text below it stays in the chunk of its first subsection.
  const opensChunk = (heading: Block['heading']): boolean =>
    heading !== undefined && (hasBody || heading.level <= (trail.at(-1)?.level ?? 0));

  function* endAt(end: number): Generator<Span> {
    if (end > start) yield { start, end, headings: trail.map((heading) => heading.text).filter(Boolean) };
    start = end;
  }

  for (const [index, { start: blockStart, heading, preamble }] of blocks.entries()) {
    const end = blocks[index + 1]?.start ?? text.length;
    const movesWhole = end - start > MAX.chunk && end - blockStart <= MAX.chunk;
    if (opensChunk(heading) || movesWhole) yield* endAt(blockStart);
    if (heading) trail = [...trail.filter(({ level }) => level < heading.level), heading];
    while (end - start > MAX.chunk) yield* endAt(cutAfter(text, start));
    hasBody = !heading && !preamble;
  }
  yield* endAt(text.length);
}
