// Masks well-known credential formats in the text of a JSON result, without parsing it.
import { isEscaped, stringEnd } from '../json/strings.ts';

const MASK = '[REDACTED]';

/**
 * Each begins with a fixed prefix and is 20 or more of `[\w.-]`, so a match lies within one JSON string. Each has
 * an upper bound or cannot fail after a long run, so the search takes linear time.
 */
const TOKENS = [
  /(?:AKIA|ASIA)[A-Z0-9]{16}\b/, // AWS access key id
  /AIza[\w-]{35}(?![\w+/-])/, // Google API key, but not a stretch of base64
  /ya29\.[\w.-]{30,}/, // Google OAuth token
  /GOCSPX-[\w-]{28,}/, // Google OAuth client secret
  /gh[pousr]_[A-Za-z0-9]{36}[\w.-]*\w|gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{40,}/,
  /glpat-[\w-]{20,}/, // GitLab
  /npm_[A-Za-z0-9]{36,}/,
  /pypi-AgE[\w-]{50,}/,
  /dckr_pat_[\w-]{24,}/,
  /hf_[A-Za-z0-9]{34,}/, // Hugging Face
  /xox[abeprs]-[\w-]{20,}|xapp-\d-[\w-]{20,}/, // Slack
  /[sr]k_(?:live|test)_[A-Za-z0-9]{20,}/, // Stripe
  /sk-(?:ant|proj|svcacct|admin)-[\w-]{32,}|sk-[A-Za-z0-9]{40,}/, // Anthropic, OpenAI
  /SG\.[\w-]{22}\.[\w-]{43}/, // SendGrid
  /cortex_[\w-]{43}(?![\w-])/,
];

const JWT_START = 'eyJ';
const URL_START = '://';

const TOKEN = new RegExp([...TOKENS.map(({ source }) => source), String.raw`${JWT_START}[\w.-]{30,}`].join('|'), 'g');
const SHORTEST_TOKEN = 20;
/** With + and /, so that an image is searched as one run and not as thousands. */
const NOT_IN_WORD = /[^\w.+/-]/g;
const IN_WORD = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(String.fromCharCode(byte).search(NOT_IN_WORD) < 0),
);

/** It takes all of its run but the last dots, since searching the rest again for each token would be quadratic. */
const JWT = /^[\w-]+\.eyJ[\w-]+\.[\w.-]*[\w-]/;
const KEY_HEADER = /-----BEGIN [A-Z0-9 ]{0,32}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_FOOTER = /-----END [A-Z0-9 ]{0,32}PRIVATE KEY(?: BLOCK)?-----/;
const URL_PASSWORD = /(:\/\/[^ "\\/?#@:[]{0,256}:)[^ "\\/?#@]{1,1024}(?=@)/y;

type Range = [start: number, end: number];

function matchAt(pattern: RegExp, json: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(json);
}

/** Whether `at` follows something other than a letter or digit. The n of `\n` and the digits of `\u001b` are neither. */
function startsWord(json: string, at: number): boolean {
  return (
    !/[A-Za-z0-9]/.test(json[at - 1] ?? '') ||
    /(?:\\[bfnrt]|\\u[\da-f]{4}|%[\da-f]{2}|\[[\d;]*m)$/i.test(json.slice(Math.max(0, at - 12), at))
  );
}

/** Up to its footer or, when it is cut short, to the end of the string. */
function privateKey(json: string, at: number, end: number): Range {
  const footer = KEY_FOOTER.exec(json.slice(at, end));
  return [at, footer ? at + footer.index + footer[0].length : end];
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

function* tokensIn(bytes: Buffer, json: string): Generator<Range> {
  for (let end = 0, start; (start = nextLongWord(bytes, end)) >= 0;) {
    end = matchAt(NOT_IN_WORD, json, start)?.index ?? json.length;
    // Some formats look at the character that follows them.
    const word = json.slice(start, end + 1);
    for (let from = 0, found; (found = matchAt(TOKEN, word, from));) {
      const [at, text] = [start + found.index, found[0]];
      const length = text.startsWith(JWT_START) ? JWT.exec(text)?.[0].length : text.length;
      if (length && !isEscaped(bytes, at) && startsWord(json, at)) yield [at, at + length];
      from = found.index + text.length;
    }
  }
}

function* urlPasswordsIn(json: string): Generator<Range> {
  for (let at = json.indexOf(URL_START); at >= 0; at = json.indexOf(URL_START, at + 1)) {
    const [whole, before] = matchAt(URL_PASSWORD, json, at) ?? [];
    if (whole && before) yield [at + before.length, at + whole.length];
  }
}

function* privateKeysIn(bytes: Buffer, json: string): Generator<Range> {
  let closingQuote = -1;
  for (let from = 0, found; (found = matchAt(KEY_HEADER, json, from));) {
    if (closingQuote < found.index) closingQuote = stringEnd(bytes, found.index);
    const key = privateKey(json, found.index, closingQuote);
    yield key;
    from = key[1];
  }
}

/** Gives nothing when there was nothing to mask. Secrets that overlap get one mask. */
export function redactSecrets(result: Buffer): Buffer | undefined {
  // One character for each byte: nothing is decoded, and offsets carry over.
  const json = result.toString('latin1');
  const secrets = [...tokensIn(result, json), ...urlPasswordsIn(json), ...privateKeysIn(result, json)];
  let [masked, from] = ['', 0];
  for (const [start, end] of secrets.sort(([a], [b]) => a - b)) {
    if (json.slice(start, end) === MASK) continue;
    if (start >= from) masked += json.slice(from, start) + MASK;
    from = Math.max(from, end);
  }
  return from === 0 ? undefined : Buffer.from(masked + json.slice(from), 'latin1');
}

/** The same for plain text, such as a line of a server's stderr. */
export function redactText(text: string): string {
  const masked = redactSecrets(Buffer.from(JSON.stringify(text)));
  return masked ? (JSON.parse(masked.toString()) as string) : text;
}
