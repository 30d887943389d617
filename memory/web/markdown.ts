// Markdown to HTML that is safe to show, whoever wrote it: no raw HTML, no images, and links only to the web and to mail.
import markdownIt, { type MarkdownIt, type Token } from 'markdown-it';
import { FRONT_MATTER } from '../core/front-matter.ts';
import { cutterFor } from './matches.ts';

export interface Rendering {
  query?: string;
  /** A note or a message may not have been meant as Markdown, so it keeps its line ends, backslashes and globs. */
  isInformal?: boolean;
  /** The text is not Markdown. */
  plain?: boolean;
}

/** A relative link would lead into the dashboard, where its file is not. */
const FOLLOWED = /^(https?:\/\/|mailto:)/i;
const OUTWARD = 'target="_blank" rel="noopener noreferrer"';
const MOST_STEPS = 2_000_000;

/** The rules for quotes and link definitions can read on to the next blank line from every line that starts one. */
function wouldStall(text: string): boolean {
  const runs = text.split(/\n[ \t]*\n/).map((run) => run.split('\n'));
  const steps = runs.map((lines) => lines.length * lines.filter((line) => /[>[]/.test(line)).length);
  return steps.reduce((sum, some) => sum + some, 0) > MOST_STEPS;
}

function setRules({ renderer, utils: { escapeHtml } }: MarkdownIt, query?: string): void {
  const cut = cutterFor(query);
  const marked = (text = ''): string =>
    cut(text)
      .map((piece, index) => (index % 2 ? `<mark>${escapeHtml(piece)}</mark>` : escapeHtml(piece)))
      .join('');
  const opening = (url: unknown): string =>
    typeof url === 'string' && FOLLOWED.test(url) ? `<a href="${escapeHtml(url)}" ${OUTWARD}>` : '<a>';
  const code = (token: Token): string =>
    `<pre tabindex="0"${renderer.renderAttrs(token)}><code>${marked(token.content)}</code></pre>`;
  const rules: Record<string, (token: Token) => string> = {
    text: ({ content }) => marked(content),
    code_inline: ({ content }) => `<code>${marked(content)}</code>`,
    code_block: code,
    fence: code,
    link_open: (token) => opening(token.attrGet('href')),
    image: (token) => `${opening(token.attrGet('src'))}[Image${token.content && ': '}${marked(token.content)}]</a>`,
  };
  for (const [type, rule] of Object.entries(rules)) {
    renderer.rules[type] = (tokens, index) => (tokens[index] ? rule(tokens[index]) : '');
  }
}

function adapt(token: Token, offsetOf: (line: number) => number): void {
  if (token.map) token.attrSet('data-span', token.map.map(offsetOf).join(' '));
  // The page's own headings are of the first two levels.
  if (token.type.startsWith('heading_')) token.tag = `h${Math.min(Number(token.tag[1]) + 2, 6)}`;
  // The content security policy refuses the style that aligns a table's cell.
  const style = token.attrGet('style');
  if (style) token.attrs = [['class', String(style).replace('text-align:', '')]];
}

/** Emphasis stays only where it starts a word, since `2*3*4` is a sum and `__init__` is a name. */
const opensNothing = ({ markup }: Token, before = '', after = ''): boolean =>
  markup === '__' || /[^\s("“]$/.test(before) || /^[./]/.test(after);

function keepSigns(inline: Token[]): void {
  const opened: boolean[] = [];
  for (const [index, token] of inline.entries()) {
    if (token.tag !== 'em' && token.tag !== 'strong') continue;
    if (token.nesting === 1) opened.push(opensNothing(token, inline[index - 1]?.content, inline[index + 1]?.content));
    const isSign = token.nesting === 1 ? opened.at(-1) : opened.pop();
    if (isSign) Object.assign(token, { type: 'text', content: token.markup });
  }
}

const fenced = (frontMatter: string): string => frontMatter.replace(/^.+|.+$/g, '~~~~~~');

/** Each block has `data-span`, with the offsets in `text` at which it starts and ends. */
export function htmlOf(text: string, { query, isInformal = false, plain = false }: Rendering = {}): string {
  const parser = markdownIt(plain ? 'zero' : 'default', { html: false, linkify: true, breaks: isInformal });
  setRules(parser, query);
  const lineStarts = [0, ...Array.from(text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
  const lines = text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  if (wouldStall(lines)) parser.disable(['blockquote', 'reference']);
  if (isInformal) parser.disable('escape');
  const tokens = parser.parse(plain ? lines : lines.replace(FRONT_MATTER, fenced), {});
  for (const token of tokens) adapt(token, (line) => lineStarts[line] ?? text.length);
  if (isInformal) for (const { children } of tokens) keepSigns(children ?? []);
  return parser.renderer.render(tokens, parser.options, {});
}
