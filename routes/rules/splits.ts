// A bounded `split` for deny rules, because the parts of a long argument could exhaust the sidecar's memory.

const MAX_PARTS = 1_000_000;

/** A negative `limit` means no limit. Otherwise the last part holds the rest of the text. */
export function split(text: string, separator: string, limit = -1n): string[] {
  const most = limit < 0 ? Infinity : Number(limit);
  const parts = text.split(separator, Math.min(most, MAX_PARTS + 1));
  if (parts.length > MAX_PARTS) throw new Error(`it splits a text into more than ${MAX_PARTS} parts`);
  if (most === 0 || parts.length < most) return parts;
  const head = parts.slice(0, -1);
  return [...head, text.slice(head.reduce((length, part) => length + part.length + separator.length, 0))];
}
