// Finds the password in a URL as people write it, often with characters that should have been percent-encoded.
import { matchAt, type Span } from './span.ts';

/** JSON within a JSON string doubles its backslashes. */
const BACKSLASH = String.raw`\\{1,8}`;
/** An escape, such as Go's `\u0026` for `&`. White space, a quote and a slash end a URL even when they are escaped. */
const ESCAPE = String.raw`${BACKSLASH}u(?!00[01]|002[02fF])[\da-fA-F]{4}`;
/** A sign within a user's name, as in `o'neil` or `CORP;ada`. After a host, a separator belongs to a list. */
const INNER_SIGN = String.raw`\b(?:'|[,;|](?<!(?:\.[\w-]*|localhost).))\b(?!mailto:)`;
const USER = String.raw`(?:\$\{[^ "\\/{}]{0,64}\}|(?!\$\{)[^ "\\/?#:[,;|'\x60]|${INNER_SIGN}|${ESCAPE}){0,256}`;
/** The match ends at a slash, so no text is read for two URLs. */
const AUTHORITY = new RegExp(String.raw`(${USER}):((?:[^ "\\/]|${ESCAPE}){2,8192})`, 'y');
const SLASHES = new RegExp(String.raw`:(?://|${BACKSLASH}/${BACKSLASH}/)`, 'g');
const AT = new RegExp(`@|${BACKSLASH}u0040`, 'g');

const FIELD = String.raw`\w{1,64}(?:=|${BACKSLASH}u003[dD])`;
/** What follows a host or a port in a list, in markup or in code. */
const DELIMITER = String.raw`(?:[,;|)\]}<>'\x60?#]|&${FIELD})`;
const PLACEHOLDERS = [
  /[$#]\{.*\}|\{\{.*\}\}|\$\(.*\)|<%.*%>|\[[A-Za-z_-]*\]/, // Templates, and a mask that is there already
  /[{<]\$?[^!$#%^&*+=~;?]*[}>]/, // A name in brackets, which has none of a password's signs
  /\$[A-Z][A-Z_]*\d?|\$\w{0,32}(?:[Pp]ass|pwd|[Tt]oken|[Ss]ecret|[Kk]ey)[a-z]*/, // Variables of a shell or of PHP
  /%[sv]|%\w*%|%\(\w*\)s|['\x60][+.].*[+.]['\x60]/, // Formats, and strings that code joins
  /\*\**|\.\.\.|xxx*|XXX*|REDACTED/,
]
  .map(({ source }) => source)
  .join('|');
const LONGEST_PLACEHOLDER = 256;
const NO_PASSWORD = new RegExp(String.raw`^(?:(?:${PLACEHOLDERS})$|\$?\{\w*\}${DELIMITER})`);
const PORT = new RegExp(String.raw`^\d{1,5}${DELIMITER}`);
/** Manuals show the form of a URL with these very words. */
const SYNTAX = /^user(?:name)?:(?:pass(?:w(?:or)?d)?|pwd)$/i;
/** A mail address that follows a URL in a list. */
const MAIL = String.raw`[,;|)\]}<>'\x60]{1,4}(?:mailto:)?[a-z][a-z._+-]{0,63}@[\w.-]{1,253}\.[a-z]{2,63}(?![\w:-]|\.\w)`;
/** An `@` after such a host belongs to the text around the URL. A sign alone is too little, as passwords hold signs. */
const WHOLE_HOST = new RegExp(
  [
    String.raw`^(?:localhost|[\w.-]{1,253}\.(?:com|org|net|io|local|internal|\d{1,3}\.\d{1,3}))(?::\d{1,5})?${DELIMITER}`,
    String.raw`^[\w$\{}-]{0,63}(?:\?${FIELD}|[.:][\w.:-]{1,253}(?:[?&]${FIELD}|${MAIL}))`,
  ].join('|'),
);
/** In `docker://alpine:3@sha256:…`, a tag stands where a password would. */
const DIGEST = /^sha(?:256|512):/;

const unescaped = (text: string): string =>
  text.replaceAll(/\\{1,8}u(\w{4})/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));

function isPassword(user: string, rest: string, length: number): boolean {
  const password = unescaped(rest.slice(0, Math.min(length, LONGEST_PLACEHOLDER)));
  if (PORT.test(password)) return !WHOLE_HOST.test(unescaped(`${user}:${rest}`));
  return !NO_PASSWORD.test(password) && !SYNTAX.test(`${user}:${password}`);
}

/** `rest` is the text from the colon to the path. A password may hold `@`, so the password runs to the last `@`. */
function passwordLength(user: string, rest: string): number {
  let length = 0;
  for (let at = matchAt(AT, rest, 1); at; at = matchAt(AT, rest, at.index + at[0].length)) {
    const host = rest.slice(at.index + at[0].length);
    if (length === 0 && (DIGEST.test(host) || !isPassword(user, rest, at.index))) break;
    length = at.index;
    if (WHOLE_HOST.test(host)) break;
  }
  return length;
}

export function* urlPasswordsIn(json: string): Generator<Span> {
  for (let from = 0, slashes; (slashes = matchAt(SLASHES, json, from));) {
    from = slashes.index + slashes[0].length;
    const [, user = '', rest] = matchAt(AUTHORITY, json, from) ?? [];
    const length = rest ? passwordLength(user, rest) : 0;
    const start = from + user.length + 1;
    if (length > 0) yield [start, start + length];
  }
}
