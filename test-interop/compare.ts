// Finds the differences between what a client saw directly and through Cortex.
import { isDeepStrictEqual } from 'node:util';

/** What a client saw, by the name of each part. */
export type Parts = Record<string, unknown>;

type Tree = Record<string, unknown>;
const isTree = (value: unknown): value is Tree => typeof value === 'object' && value !== null;

/** Shows a value from just before the place where it parts from the other. */
function excerpt(value: unknown, other: unknown): string {
  const [text, otherText] = [value, other].map((one) => JSON.stringify(one) ?? 'nothing') as [string, string];
  const parting = text.split('').findIndex((letter, at) => letter !== otherText[at]);
  return text.slice(parting > 100 ? parting - 40 : 0).slice(0, 240);
}

/** A list's items go by name, so that one more of them is one difference. */
function byName(tree: Tree): Tree {
  const names = Object.values(tree).map((item) => isTree(item) && item.name);
  if (!Array.isArray(tree) || !names.every(Boolean) || new Set(names).size < names.length) return tree;
  return Object.fromEntries(names.map((name, index) => [String(name), tree[index]]));
}

function differences(direct: unknown, through: unknown, path: string): string[] {
  if (isDeepStrictEqual(direct, through)) return [];
  if (!isTree(direct) || !isTree(through) || Array.isArray(direct) !== Array.isArray(through)) {
    return [`${path}: ${excerpt(direct, through)} directly, but ${excerpt(through, direct)}`];
  }
  const [left, right] = [byName(direct), byName(through)];
  const keys = Object.keys({ ...left, ...right });
  const found = keys.flatMap((key) => differences(left[key], right[key], `${path}.${key}`));
  const reordered = Array.isArray(direct) && !isDeepStrictEqual(Object.keys(left), Object.keys(right));
  return found.length === 0 && reordered ? [`${path}: the order differs`] : found;
}

/** Blanks the numbers, times and ids in a value. */
const blanked = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value ?? null), (_key, leaf: unknown) =>
    isTree(leaf) ? leaf : String(leaf).replace(/[\da-f.-]*\d[\da-f.-]*/g, '#'),
  );

/** A part may differ in its numbers only if the direct runs differ in that part too. */
export function compare(directs: Parts[], through: Parts): string[] {
  return Object.keys({ ...directs[0], ...through }).flatMap((part) => {
    const [first, ...others] = directs.map((parts) => parts[part]);
    const varies = others.some((other) => !isDeepStrictEqual(first, other));
    if (varies && [first, ...others].some((one) => isDeepStrictEqual(blanked(one), blanked(through[part])))) return [];
    return differences(first, through[part], part);
  });
}
