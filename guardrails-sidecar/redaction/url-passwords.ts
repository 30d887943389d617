// Finds the password in a URL as people write it, often with characters that should have been percent-encoded.
import { matchAt, type Span } from './span.ts';

/** JSON within a JSON string doubles its backslashes. */
const BACKSLASH = String.raw`\\{1,8}`;
/** An escape, such as Go's `\u0026` for `&`. White space, a quote and a slash end a URL even when they are escaped. */
const ESCAPE = String.raw`${BACKSLASH}u(?!00[01]|002[02fF])[\da-fA-F]{4}`;
const USER = String.raw`(?:\$\{[^ "\\/{}]{0,64}\}|(?!\$\{)[^ "\\/?#:[,;|'\x60]|${ESCAPE}){0,256}`;
/** The match ends at a slash, so no text is read for two URLs. */
const AUTHORITY = new RegExp(String.raw`(${USER}):((?:[^ "\\/]|${ESCAPE}){2,8192})`, 'y');
const SLASHES = new RegExp(String.raw`:(?://|${BACKSLASH}/${BACKSLASH}/)`, 'g');
const AT = new RegExp(`@|${BACKSLASH}u0040`, 'g');

const FIELD = String.raw`\w{1,64}(?:=|${BACKSLASH}u003[dD])`;
/** What follows a host or a port in a list, in markup or in code. */
const DELIMITER = String.raw`(?:[,;|)\]}<>'\x60?#]|&${FIELD})`;
const PLACEHOLDERS = [
  /[$#]?\{.*\}|\$\(.*\)|<.*>|\[[A-Za-z_-]*\]/, // Templates, and a mask that is there already
  /\$[A-Z][A-Z_]*\d?|\$\w{0,32}(?:[Pp]ass|pwd|[Tt]oken|[Ss]ecret|[Kk]ey)[a-z]*/, // Variables of a shell or of PHP
  /%[sv]|%\w*%|%\(\w*\)s|['\x60][+.].*[+.]['\x60]/, // Formats, and strings that code joins
  /\*\**|\.\.\.|xxx*|XXX*|REDACTED/,
]
  .map(({ source }) => source)
  .join('|');
const LONGEST_PLACEHOLDER = 256;
const NO_PASSWORD = new RegExp(String.raw`^(?:(?:${PLACEHOLDERS})$|(?:\d{1,5}|\$?\{\w*\})${DELIMITER})`);
/** Manuals show the form of a URL with these very words. */
const SYNTAX = /^user(?:name)?:(?:pass(?:w(?:or)?d)?|pwd)$/i;
/** An `@` after such a host belongs to the text around the URL. */
const WHOLE_HOST = new RegExp(String.raw`^(?:[\w-]{1,63}[.:][\w.:-]{1,253}${DELIMITER}|[\w-]{1,63}\?${FIELD})`);
/** In `docker://alpine:3@sha256:…`, a tag stands where a password would. */
const DIGEST = /^sha(?:256|512):/;

const unescaped = (text: string): string =>
  text.replaceAll(/\\{1,8}u(\w{4})/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));

function isPassword(user: string, text: string): boolean {
  const password = unescaped(text.slice(0, LONGEST_PLACEHOLDER));
  return !NO_PASSWORD.test(password) && !SYNTAX.test(`${user}:${password}`);
}

/** `rest` is the text from the colon to the path. A password may hold `@`, so the password runs to the last `@`. */
function passwordLength(user: string, rest: string): number {
  let length = 0;
  for (let at = matchAt(AT, rest, 1); at; at = matchAt(AT, rest, at.index + at[0].length)) {
    const host = rest.slice(at.index + at[0].length);
    if (length === 0 && (DIGEST.test(host) || !isPassword(user, rest.slice(0, at.index)))) break;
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
