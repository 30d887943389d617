// `split` in deny rules. A long argument would give so many parts that the list alone exhausts the sidecar's memory.
import type { ASTNode } from '@marcbachmann/cel-js';

export const SPLIT_FUNCTION = 'splitBounded';
const MAX_PARTS = 1_000_000;

/** The library's own `split` cannot be replaced, so calls of it are pointed at `split` below. */
export function takeOverSplit(node: ASTNode): void {
  if (node.op === 'rcall' && node.args[0] === 'split') node.args[0] = SPLIT_FUNCTION;
}

/** A negative `limit` is none. Otherwise the last part holds the rest of the text. */
export function split(text: string, separator: string, limit = -1n): string[] {
  const most = limit < 0 ? Infinity : Number(limit);
  const parts = text.split(separator, Math.min(most, MAX_PARTS + 1));
  if (parts.length > MAX_PARTS) throw new Error(`it splits a text into more than ${MAX_PARTS} parts`);
  if (most === 0 || parts.length < most) return parts;
  const head = parts.slice(0, -1);
  return [...head, text.slice(head.reduce((length, part) => length + part.length + separator.length, 0))];
}
