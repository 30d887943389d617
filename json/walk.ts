// Visits the strings of a parsed value. It uses no recursion, so no depth overflows the stack.
import { isObject } from './exact.ts';

type Visit = (text: string, holder: Record<string | number, unknown>, key: string | number) => void;

export function eachString(root: unknown, visit: Visit): void {
  for (const open = [root]; open.length > 0;) {
    const holder = open.pop();
    if (!isObject(holder) && !Array.isArray(holder)) continue;
    const entries = holder as Record<string | number, unknown>;
    for (const key of Array.isArray(holder) ? holder.keys() : Object.keys(holder)) {
      const value = entries[key];
      if (typeof value === 'object') open.push(value);
      else if (typeof value === 'string') visit(value, entries, key);
    }
  }
}
