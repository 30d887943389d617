// Masks well-known credential formats in the text of a JSON result, without parsing it.
import { isEscaped, stringEnd } from '../json/strings.ts';

const MASK = '[REDACTED]';

/**
 * Each begins with a fixed prefix and holds no quote or backslash, so a match lies within one JSON string. Each has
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
const KEY_START = '-----BEGIN ';
const URL_START = '://';

const CANDIDATE = new RegExp(
  [...TOKENS.map(({ source }) => source), String.raw`${JWT_START}[\w.-]{30,}`, KEY_START, URL_START].join('|'),
  'g',
);

const JWT = /^[\w-]+\.eyJ[\w-]+\.[\w-]+/;
const KEY_HEADER = /-----BEGIN [A-Z0-9 ]{0,32}PRIVATE KEY(?: BLOCK)?-----/y;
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

function urlPassword(json: string, at: number): Range | undefined {
  const [whole, before] = matchAt(URL_PASSWORD, json, at) ?? [];
  return whole && before ? [at + before.length, at + whole.length] : undefined;
}

/** Up to its footer or, when it is cut short, to the end of the string. */
function privateKey(json: string, at: number, end: number): Range {
  const footer = KEY_FOOTER.exec(json.slice(at, end));
  return [at, footer ? at + footer.index + footer[0].length : end];
}

function* secretsIn(bytes: Buffer, json: string): Generator<Range> {
  let closingQuote = -1;
  const secretAt = (at: number, text: string): Range | undefined => {
    if (text === URL_START) return urlPassword(json, at);
    if (text === KEY_START) {
      if (!matchAt(KEY_HEADER, json, at)) return undefined;
      if (closingQuote < at) closingQuote = stringEnd(bytes, at);
      return privateKey(json, at, closingQuote);
    }
    const length = text.startsWith(JWT_START) ? JWT.exec(text)?.[0].length : text.length;
    return length && !isEscaped(bytes, at) && startsWord(json, at) ? [at, at + length] : undefined;
  };
  for (let from = 0, found; (found = matchAt(CANDIDATE, json, from));) {
    const secret = secretAt(found.index, found[0]);
    if (secret) yield secret;
    from = secret ? secret[1] : found.index + found[0].length;
  }
}

/** Gives nothing when there was nothing to mask. */
export function redactSecrets(result: Buffer): Buffer | undefined {
  // One character for each byte: nothing is decoded, and offsets carry over.
  const json = result.toString('latin1');
  let [masked, from] = ['', 0];
  for (const [start, end] of secretsIn(result, json)) {
    if (json.slice(start, end) === MASK) continue;
    masked += json.slice(from, start) + MASK;
    from = end;
  }
  return from === 0 ? undefined : Buffer.from(masked + json.slice(from), 'latin1');
}
