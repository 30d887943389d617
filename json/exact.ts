// JSON whose numbers keep their digits: 9007199254740993 and 1.0 come out as they went in.
import { bytesOf, type Part } from './parts.ts';
import { scanStats } from './scan.ts';

export type JsonObject = Record<string, unknown>;

interface RawNumber {
  readonly rawJSON: string;
}

declare global {
  interface JSON {
    rawJSON(text: string): RawNumber;
    isRawJSON(value: unknown): value is RawNumber;
  }
}

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== 'number' || context?.source === undefined || String(value) === context.source) return value;
  return JSON.rawJSON(context.source);
}

/**
 * Like JSON.parse, but a number that would change is kept as a raw value, which JSON.stringify writes back as it was.
 * A caller that has already scanned the text can pass the stats.
 */
export function parseExact(json: Part, found = scanStats(bytesOf(json))): unknown {
  return JSON.parse(json.toString(), found.inexact ? keepDigits : undefined);
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !JSON.isRawJSON(value);
}

/** The nearest double of a parsed number, raw or not. */
export function numberOf(value: unknown): number | undefined {
  if (typeof value === 'number') return value;
  return JSON.isRawJSON(value) ? Number(value.rawJSON) : undefined;
}

/** A replacer for `JSON.stringify`, with which the order of keys makes no difference. */
export const sortKeys = (_key: string, value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
