// Checking JSON without parsing it, for bytes that are passed on as they came. JSON.parse would build every value.
import { CLOSE_ARRAY, CLOSE_OBJECT, COLON, COMMA, MAX_NESTING, NestingError, OPEN_ARRAY, OPEN_OBJECT } from './scan.ts';
import { BACKSLASH, QUOTE } from './strings.ts';

const SPACE = 0x20;

function tableOf(characters: string): Uint8Array {
  const table = new Uint8Array(256);
  for (const byte of Buffer.from(characters)) table[byte] = 1;
  return table;
}

const WHITE_SPACE = tableOf(' \t\r\n');
const DIGITS = tableOf('0123456789');
const HEX_DIGITS = tableOf('0123456789abcdefABCDEF');
const SHORT_ESCAPES = tableOf('"\\/bfnrt');
const [MINUS, PLUS, POINT, ZERO, LOWER_E, UPPER_E, LOWER_U] = Buffer.from('-+.0eEu');
const LITERALS = new Map(['true', 'false', 'null'].map((word) => [word.charCodeAt(0), word]));

function unexpected(bytes: Buffer, at: number): SyntaxError {
  // The text around a fault may be private, so only the words that some languages write for numbers are quoted.
  const [word] = /^(NaN|Infinity|undefined)/.exec(bytes.toString('latin1', at, at + 9)) ?? [];
  return new SyntaxError(`unexpected ${word ?? (at < bytes.length ? 'character' : 'end')} at byte ${at} of the JSON`);
}

function skipAll(bytes: Buffer, from: number, table: Uint8Array): number {
  let at = from;
  while (at < bytes.length && table[bytes[at] as number] === 1) at++;
  return at;
}

function skipDigits(bytes: Buffer, from: number): number {
  const end = skipAll(bytes, from, DIGITS);
  if (end === from) throw unexpected(bytes, from);
  return end;
}

function skipNumber(bytes: Buffer, from: number): number {
  let at = bytes[from] === MINUS ? from + 1 : from;
  at = bytes[at] === ZERO ? at + 1 : skipDigits(bytes, at);
  if (bytes[at] === POINT) at = skipDigits(bytes, at + 1);
  if (bytes[at] !== LOWER_E && bytes[at] !== UPPER_E) return at;
  return skipDigits(bytes, bytes[at + 1] === MINUS || bytes[at + 1] === PLUS ? at + 2 : at + 1);
}

function skipLiteral(bytes: Buffer, from: number, word: string): number {
  for (let at = 1; at < word.length; at++) if (bytes[from + at] !== word.charCodeAt(at)) throw unexpected(bytes, from);
  return from + word.length;
}

function skipUnicodeEscape(bytes: Buffer, backslash: number): number {
  if (bytes[backslash + 1] !== LOWER_U) throw unexpected(bytes, backslash);
  for (let at = backslash + 2; at < backslash + 6; at++) {
    if (HEX_DIGITS[bytes[at] ?? 0] !== 1) throw unexpected(bytes, backslash);
  }
  return backslash + 6;
}

/** Sets the top bit of the first of four bytes that is a control character, a quote or a backslash, if one is. */
function specials(word: number): number {
  // With its second bit flipped, a quote is a space, and a control character is still below one.
  const [low, backslash] = [word ^ 0x02_02_02_02, word ^ 0x5c_5c_5c_5c];
  return ((low - 0x21_21_21_21) | 0 | ((backslash - 0x01_01_01_01) | 0)) & ~word & 0x80_80_80_80;
}

/** Finds the next byte that matters in a string, four bytes at a time, since large messages are mostly strings. */
function nextSpecial(bytes: Buffer, view: DataView, from: number): number {
  let at = from;
  for (const end = bytes.length - 8; at <= end; at += 8) {
    const first = specials(view.getInt32(at, true));
    const second = specials(view.getInt32(at + 4, true));
    if ((first | second) === 0) continue;
    const found = first === 0 ? second : first;
    return at + (first === 0 ? 4 : 0) + ((31 - Math.clz32(found & -found)) >> 3);
  }
  while (at < bytes.length && (bytes[at] as number) >= SPACE && bytes[at] !== QUOTE && bytes[at] !== BACKSLASH) at++;
  return at;
}

function skipString(bytes: Buffer, view: DataView, open: number): number {
  if (bytes[open] !== QUOTE) throw unexpected(bytes, open);
  for (let at = open + 1; ;) {
    at = nextSpecial(bytes, view, at);
    const byte = bytes[at];
    if (byte === QUOTE) return at + 1;
    if (byte !== BACKSLASH) throw unexpected(bytes, at);
    at = SHORT_ESCAPES[bytes[at + 1] ?? 0] === 1 ? at + 2 : skipUnicodeEscape(bytes, at);
  }
}

function skipKey(bytes: Buffer, view: DataView, from: number): number {
  const colon = skipAll(bytes, skipString(bytes, view, skipAll(bytes, from, WHITE_SPACE)), WHITE_SPACE);
  if (bytes[colon] !== COLON) throw unexpected(bytes, colon);
  return colon + 1;
}

function skipContainer(bytes: Buffer, view: DataView, open: number, depth: number): number {
  if (depth > MAX_NESTING) throw new NestingError();
  const close = bytes[open] === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
  let at = skipAll(bytes, open + 1, WHITE_SPACE);
  if (bytes[at] === close) return at + 1;
  for (; ; at++) {
    at = skipValue(bytes, view, close === CLOSE_OBJECT ? skipKey(bytes, view, at) : at, depth);
    if (bytes[at] === close) return at + 1;
    if (bytes[at] !== COMMA) throw unexpected(bytes, at);
  }
}

function skipValue(bytes: Buffer, view: DataView, from: number, depth: number): number {
  let at = skipAll(bytes, from, WHITE_SPACE);
  const first = bytes[at] ?? 0;
  if (first === QUOTE) at = skipString(bytes, view, at);
  else if (first === OPEN_OBJECT || first === OPEN_ARRAY) at = skipContainer(bytes, view, at, depth + 1);
  else {
    const literal = DIGITS[first] === 1 ? undefined : LITERALS.get(first);
    at = literal === undefined ? skipNumber(bytes, at) : skipLiteral(bytes, at, literal);
  }
  return skipAll(bytes, at, WHITE_SPACE);
}

/** Makes a function that finds the end of a value in these bytes, and throws a SyntaxError unless the value is valid. */
export function validator(bytes: Buffer): (from: number) => number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  return (from) => skipValue(bytes, view, from, 0);
}

/** Like `validator`, for a string alone. The end that it finds is just after the closing quote. */
export function stringValidator(bytes: Buffer): (open: number) => number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  return (open) => skipString(bytes, view, open);
}
