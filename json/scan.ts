// Reading the structure of JSON from its bytes. Only strings and brackets are checked.
import { QUOTE, stringEnd } from './strings.ts';

export const MAX_NESTING = 256;

export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
export const OPEN_ARRAY = 0x5b;
export const CLOSE_ARRAY = 0x5d;
const SPACE = 0x20;
const MINUS = 0x2d;
const ZERO = 0x30;
const NINE = 0x39;

export class NestingError extends SyntaxError {
  constructor() {
    super(`JSON is nested more than ${MAX_NESTING} levels deep`);
  }
}

/** A double holds every integer of this many digits. */
const SAFE_DIGITS = 15;

export function skipSpace(bytes: Buffer, from: number): number {
  let at = from;
  while (at < bytes.length && (bytes[at] as number) <= SPACE) at++;
  return at;
}

export function skipString(bytes: Buffer, open: number): number {
  const close = stringEnd(bytes, open + 1);
  if (close === bytes.length) throw new SyntaxError('JSON ends inside a string');
  return close + 1;
}

/** Finds the comma or bracket that ends a value, or the end of the bytes. */
export function skipValue(bytes: Buffer, from: number): number {
  let depth = 0;
  for (let at = from; at < bytes.length; at++) {
    switch (bytes[at]) {
      case QUOTE:
        at = skipString(bytes, at) - 1;
        break;
      case OPEN_OBJECT:
      case OPEN_ARRAY:
        if (++depth > MAX_NESTING) throw new NestingError();
        break;
      case CLOSE_OBJECT:
      case CLOSE_ARRAY:
        if (depth-- === 0) return at;
        break;
      case COMMA:
        if (depth === 0) return at;
    }
  }
  return bytes.length;
}

export const isArray = (bytes: Buffer): boolean => bytes[skipSpace(bytes, 0)] === OPEN_ARRAY;

export function* spansOfElements(array: Buffer): Generator<[start: number, end: number]> {
  let at = skipSpace(array, 0);
  do {
    const start = skipSpace(array, at + 1);
    at = skipValue(array, start);
    if (at > start) yield [start, at];
  } while (array[at] === COMMA);
}

/** The elements of a JSON array, or the one value that is no array. */
export function elementsOf(bytes: Buffer): Buffer[] {
  return isArray(bytes) ? Array.from(spansOfElements(bytes), (span) => bytes.subarray(...span)) : [bytes];
}

/** Facts about the text of valid JSON that its parsed value does not show. */
export interface ScanStats {
  depth: number;
  /** The number of keys in all objects, duplicates included. */
  keys: number;
  /** Members and elements, at any depth. An empty object or array counts as holding one. */
  values: number;
  /** Whether a double would print some number differently. */
  inexact: boolean;
}

const isDigit = (byte = 0): boolean => byte >= ZERO && byte <= NINE;
const endsNumber = (byte = 0): boolean =>
  byte <= SPACE || byte === COMMA || byte === CLOSE_ARRAY || byte === CLOSE_OBJECT;

function scanNumber(bytes: Buffer, from: number, found: ScanStats): number {
  let at = from;
  while (isDigit(bytes[at])) at++;
  if (at - from <= SAFE_DIGITS && endsNumber(bytes[at])) return at;
  while (!endsNumber(bytes[at])) at++;
  if (!found.inexact) {
    const text = bytes.toString('latin1', from, at);
    found.inexact = String(Number(text)) !== text;
  }
  return at;
}

export function scanStats(bytes: Buffer): ScanStats {
  const found: ScanStats = { depth: 0, keys: 0, values: 0, inexact: false };
  for (let at = 0, depth = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) at = stringEnd(bytes, at + 1);
    else if (byte === COLON) found.keys++;
    else if (byte === COMMA) found.values++;
    else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      found.values++;
      found.depth = Math.max(found.depth, ++depth);
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) depth--;
    else if (byte === MINUS || isDigit(byte)) at = scanNumber(bytes, at, found) - 1;
  }
  return found;
}
