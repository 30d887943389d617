// Finds keys and tokens that begin with a well-known prefix.
import { isEscaped } from '../../json/strings.ts';
import { matchAt, type Span } from './span.ts';

/**
 * Each pattern matches 20 or more of `[\w.-]`, so a match lies within one JSON string. Each has an upper bound or
 * cannot fail after a long run, so the search takes linear time. "At least n" is written `x{n}x*`, because V8 keeps a
 * stack entry for each repetition of `x{n,}`, and a few megabytes overflow that stack.
 */
const TOKENS = [
  /(?:AKIA|ASIA)[A-Z0-9]{16}\b/, // AWS access key id
  /AIza[\w-]{35}(?![\w+/-])/, // Google API key, but not a stretch of base64
  /ya29\.[\w.-]{30}[\w.-]*/, // Google OAuth token
  /GOCSPX-[\w-]{28}[\w-]*/, // Google OAuth client secret
  /gh[pousr]_[A-Za-z0-9]{36}(?:[\w.-]*\w)?|github_pat_\w{40}\w*/,
  /glpat-[\w-]{20}[\w-]*/, // GitLab
  /npm_[A-Za-z0-9]{36}[A-Za-z0-9]*/,
  /pypi-AgE[\w-]{50}[\w-]*/,
  /dckr_pat_[\w-]{24}[\w-]*/,
  /hf_[A-Za-z0-9]{34}[A-Za-z0-9]*/, // Hugging Face
  /(?:xox[abeprs]|xapp-\d)-[\w-]{20}[\w-]*/, // Slack
  /[sr]k_(?:live|test)_[A-Za-z0-9]{20}[A-Za-z0-9]*/, // Stripe
  /sk-(?:ant|proj|svcacct|admin)-[\w-]{32}[\w-]*|sk-[A-Za-z0-9]{40}[A-Za-z0-9]*/, // Anthropic, OpenAI
  /SG\.[\w-]{22}\.[\w-]{43}/, // SendGrid
  /cortex_[ar]t_eyJ[\w.-]*[\w-]/, // Of a login
  /cortex_[\w-]{43}(?![\w-])/,
];

const JWT_START = 'eyJ';
/** A JWT takes its whole run but the last dots, since searching the rest again for each token would be quadratic. */
const JWT = /^[\w-]*\.eyJ[\w-]*\.[\w.-]*[\w-]/;

const TOKEN = new RegExp(
  [...TOKENS.map(({ source }) => source), String.raw`${JWT_START}[\w.-]{30}[\w.-]*`].join('|'),
  'g',
);
const SHORTEST_TOKEN = 20;
/** A word includes + and /, so that an image is searched as one run and not as thousands. */
const NOT_IN_WORD = /[^\w.+/-]/g;
const IN_WORD = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(String.fromCharCode(byte).search(NOT_IN_WORD) < 0),
);

/** Tells base64 from a path, whose parts are seldom longer than a SHA-256 in hex. */
const LONG_RUN = /(?<![A-Za-z0-9])[A-Za-z0-9]{65}/;
/** Megabytes of base64 hold a short prefix such as `hf_` by chance, and a mask would corrupt the file. */
const isEncodedFile = (word: string): boolean =>
  word.length >= 256 && (!/[^A-Za-z0-9+/]/.test(word) || !/[^\w-]/.test(word)) && LONG_RUN.test(word);

/** Whether `at` follows something other than a letter or digit. The n of `\n` and the digits of `\u001b` are neither. */
function startsWord(json: string, at: number): boolean {
  return (
    !/[A-Za-z0-9]/.test(json[at - 1] ?? '') ||
    /(?:\\[bfnrt]|\\u[\da-f]{4}|%[\da-f]{2}|\[[\d;]*m)$/i.test(json.slice(Math.max(0, at - 12), at))
  );
}

/** Where the next run that could hold a token starts. Looking a token's length ahead leaves most bytes of text unread. */
function nextLongWord(bytes: Buffer, after: number): number {
  for (let from = after; from + SHORTEST_TOKEN <= bytes.length;) {
    let start = from + SHORTEST_TOKEN;
    while (start > from && IN_WORD[bytes[start - 1] as number] === 1) start--;
    if (start === from) return start;
    from = start;
  }
  return -1;
}

const tokenLength = (match: string): number | undefined =>
  match.startsWith(JWT_START) ? JWT.exec(match)?.[0].length : match.length;

/** Yields each possible token with its offset in the word. In an encoded file, only a token at either end counts. */
function* candidatesIn(word: string): Generator<[number, string]> {
  for (let end = 0, encoded, found; (found = matchAt(TOKEN, word, end));) {
    end = found.index + found[0].length;
    // A word begins with the rest of any escape before it, such as `u001b`.
    const atAnEnd = found.index <= 5 || (end === word.length && found[0].length < 256);
    if (atAnEnd || !(encoded ??= isEncodedFile(word))) yield [found.index, found[0]];
  }
}

export function* tokensIn(bytes: Buffer, json: string): Generator<Span> {
  for (let end = 0, start; (start = nextLongWord(bytes, end)) >= 0;) {
    end = matchAt(NOT_IN_WORD, json, start)?.index ?? json.length;
    for (const [offset, text] of candidatesIn(json.slice(start, end))) {
      const [at, length] = [start + offset, tokenLength(text)];
      if (length && !isEscaped(bytes, at) && startsWord(json, at)) yield [at, at + length];
    }
  }
}
