// Text to search terms. Memory's stored chunks hold these terms, so a change here needs a new schema version that re-indexes.
import { stem } from 'porter2';

export interface Token {
  term: string;
  start: number;
  end: number;
}

const LONGEST_TERM = 64;
const UNSPACED = String.raw`[[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]&&[\p{L}\p{M}\p{N}]]`;
const LETTERS = String.raw`[[\p{L}\p{M}\p{N}]--${UNSPACED}]+`;
/** Text in a script with no spaces, or words joined as in a path, a host or an identifier. */
const RUN = new RegExp(String.raw`(${UNSPACED}+)|${LETTERS}(?:[\-_.:\/\\]+${LETTERS})*(?:\+\+|#)?`, 'gv');
const SEGMENT = /[^.:/\\]+/g;
const WORD = /[^-_]+/g;
const HUMP = /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|\p{N}+/gu;

/** Letters whose accent Unicode does not take apart. */
const PLAIN: Record<string, string> = { ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', ł: 'l', đ: 'd', ı: 'i', ς: 'σ' };

const STOP_WORDS = new Set(
  `a about an and are as at be by did do does for from had has have how i in is it of on or our s should that the this
   to was we were what when where which who why will with you`
    .split(/\s+/)
    .map(stem),
);

function termOf(word: string): string {
  const folded = word
    .slice(0, 4 * LONGEST_TERM)
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\u0300-\u036f\-_]/g, '')
    .replace(/[ßæœøłđıς]/g, (letter) => PLAIN[letter] ?? letter)
    .slice(0, LONGEST_TERM)
    .toWellFormed();
  return /^[a-z]+$/.test(folded) ? stem(folded) : folded;
}

/** Yields the whole name, so that an exact match ranks first, and then its parts, so that any part finds the name. */
function* nested(text: string, start: number, levels: RegExp[]): Generator<Token> {
  const term = termOf(text);
  if (term !== '') yield { term, start, end: start + text.length };
  if (/^[a-z]+$/.test(text)) return;
  for (const [level, pattern] of levels.entries()) {
    const parts = [...text.matchAll(pattern)];
    if (parts.length < 2) continue;
    for (const part of parts) yield* nested(part[0], start + part.index, levels.slice(level + 1));
    return;
  }
}

/** Overlapping pairs of characters stand in for words. Single characters are stored too, for one-character queries. */
function* pairs(run: string, start: number, singles: boolean): Generator<Token> {
  const characters = Array.from(run.normalize('NFKC'));
  const end = start + run.length;
  let at = start;
  for (const [index, character] of characters.entries()) {
    const token = (term: string): Token => ({ term, start: at, end: Math.min(at + term.length, end) });
    const next = characters[index + 1];
    if (next) yield token(character + next);
    if (singles || characters.length === 1) yield token(character);
    at = Math.min(at + character.length, end);
  }
}

export function* tokens(text: string, singles = true): Generator<Token> {
  for (const run of text.matchAll(RUN)) {
    yield* run[1] ? pairs(run[0], run.index, singles) : nested(run[0], run.index, [SEGMENT, WORD, HUMP]);
  }
}

/** The distinct terms of a query. Words such as "the" count only when there are no others. */
export function queryTerms(query: string): string[] {
  const all = [...new Set(Array.from(tokens(query, false), ({ term }) => term))];
  const telling = all.filter((term) => !STOP_WORDS.has(term));
  return telling.length > 0 ? telling : all;
}

/** What a term is a version or a plural of, where stemming does not see that: `oauth` for `oauth2`, and `jwt` for `jwts`. */
export function baseOf(term: string): string | undefined {
  const base = /^[a-z]{2,}(?=\d+$)|^[b-df-hj-np-tv-xz]{2,}[aiou]?(?=s$)/.exec(term)?.[0];
  return base && stem(base);
}
