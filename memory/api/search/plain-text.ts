// An entry's text as one line with no markup, for previews.
import markdownIt, { type Token } from 'markdown-it';
import { FRONT_MATTER } from '../../core/front-matter.ts';
import { oneLine } from '../../core/slice.ts';

const parser = markdownIt({ html: true });
/** Comments and tags in a block of HTML. */
const TAGS = /<!--[^]*?(?:-->|$)|<[^<>]*>/g;

function textOf({ type, content, markup, children }: Token): string {
  if (children) return `${children.map(textOf).join('')} `;
  if (type === 'html_block') return content.replace(TAGS, ' ');
  if (type === 'html_inline')
    return /^<(!--|\/|(br|img|a|b|i|em|strong|code|kbd|sub|sup|span)\b)/.test(content) ? ' ' : content;
  // In a programmer's notes `__init__` is a name, and not bold text.
  if (markup === '__') return markup;
  return type.endsWith('break') ? ' ' : content;
}

function rendered(markdown: string): string {
  const tokens = parser.parse(markdown.replace(FRONT_MATTER, ''), {});
  // A heading is three tokens.
  let start = 0;
  while (tokens[start]?.type === 'heading_open') start += 3;
  const lineOf = (some: Token[]): string => oneLine(some.map(textOf).join(''));
  return lineOf(tokens.slice(start)) || lineOf(tokens) || oneLine(markdown);
}

/** A note may be Markdown or may hold globs, sums and XML, so only what can be nothing but markup is taken out. */
const literal = (text: string): string =>
  oneLine(text.replace(/^#{2,6} |^# (?=\p{Lu})/gmu, '').replace(/(?<=^|\s)\*\*(\p{L}[^*\n]*)\*\*(?![\w/*])/gu, '$1'));

/** A document's opening headings are left out, since they are shown beside the preview. `text` is at most a chunk long. */
export const plainText = (text: string, isDocument: boolean): string => (isDocument ? rendered(text) : literal(text));
