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

/** What a byte of a string follows, as one bit each. */
const [TEXT, ESCAPE] = [1, 2];

/** What the next byte would follow. It is 0 for a quote that ends the string, the u of an escape, and a fault. */
function after(state: number, byte: number): number {
  if (state === ESCAPE) return SHORT_ESCAPES[byte] === 1 ? TEXT : 0;
  if (state === 0 || byte < SPACE || byte === QUOTE) return 0;
  return byte === BACKSLASH ? ESCAPE : TEXT;
}

/**
 * In the low two bits, the states in which two bytes cannot be skipped, and above those, the state after them. That
 * does not depend on the state before, so a processor can look up many pairs at once.
 */
function describePair(first: number, second: number): number {
  const [inText, inEscape] = [after(after(TEXT, first), second), after(after(ESCAPE, first), second)];
  const next = inText || inEscape;
  return (inText ? 0 : TEXT) | (inEscape && inEscape === next ? 0 : ESCAPE) | (next << 2);
}

/** Second bytes that act alike share a row, which keeps this table from slowing the start of a process. */
function tableOfPairs(): Uint8Array {
  const [table, rows] = [new Uint8Array(2 ** 16), new Map<number, Uint8Array>()];
  for (let second = 0; second < 256; second++) {
    const make = (): Uint8Array => Uint8Array.from({ length: 256 }, (_, first) => describePair(first, second));
    table.set(rows.getOrInsertComputed(after(TEXT, second) | (after(ESCAPE, second) << 2), make), second << 8);
  }
  return table;
}

const PAIRS = tableOfPairs();

/** Skips text and short escapes, eight bytes at a time, since large messages are mostly strings. */
function skipText(view: DataView, from: number): number {
  let [at, state] = [from, TEXT];
  for (const end = view.byteLength - 8; at <= end; at += 8) {
    const low = view.getInt32(at, true);
    const high = view.getInt32(at + 4, true);
    const a = PAIRS[low & 0xff_ff] as number;
    const b = PAIRS[low >>> 16] as number;
    const c = PAIRS[high & 0xff_ff] as number;
    const d = PAIRS[high >>> 16] as number;
    if (((a & state) | (b & (a >> 2)) | (c & (b >> 2)) | (d & (c >> 2))) !== 0) break;
    state = d >> 2;
  }
  return state === ESCAPE ? at - 1 : at;
}

function skipString(bytes: Buffer, view: DataView, open: number): number {
  if (bytes[open] !== QUOTE) throw unexpected(bytes, open);
  for (let at = open + 1; ; at = skipText(view, at)) {
    for (const end = at + 12; at < end;) {
      const byte = bytes[at] ?? 0;
      if (byte === QUOTE) return at + 1;
      if (byte < SPACE) throw unexpected(bytes, at);
      if (byte !== BACKSLASH) at++;
      else at = SHORT_ESCAPES[bytes[at + 1] ?? 0] === 1 ? at + 2 : skipUnicodeEscape(bytes, at);
    }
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
