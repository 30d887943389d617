// Finds keys that stand twice in one object, which parsers resolve in different ways.
import type { ScanStats } from './scan.ts';

function keysInValue(root: unknown): number {
  let count = 0;
  const open = [root];
  while (open.length > 0) {
    const value = open.pop();
    if (typeof value !== 'object' || value === null || JSON.isRawJSON(value)) continue;
    const children: unknown[] = Array.isArray(value) ? value : Object.values(value);
    if (children !== value) count += children.length;
    for (const child of children) if (typeof child === 'object') open.push(child);
  }
  return count;
}

/** Whether parsing the scanned text into `value` dropped a duplicate key. */
export const hasDuplicateKeys = ({ keys }: ScanStats, value: unknown): boolean => keys !== keysInValue(value);
