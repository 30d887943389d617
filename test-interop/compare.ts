// Finds the differences between what a client saw directly and through Cortex.
import { isDeepStrictEqual } from 'node:util';

/** What a client saw, by the name of each part. */
export type Parts = Record<string, unknown>;

const isTree = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** Shows a value from just before the place where it parts from the other. */
function excerpt(value: unknown, other: unknown): string {
  const [text, otherText] = [value, other].map((one) => JSON.stringify(one) ?? 'nothing') as [string, string];
  const parting = text.split('').findIndex((letter, at) => letter !== otherText[at]);
  return text.slice(parting > 100 ? parting - 40 : 0).slice(0, 240);
}

function differences(direct: unknown, through: unknown, path: string): string[] {
  if (isDeepStrictEqual(direct, through)) return [];
  if (!isTree(direct) || !isTree(through) || Array.isArray(direct) !== Array.isArray(through)) {
    return [`${path}: ${excerpt(direct, through)} directly, but ${excerpt(through, direct)}`];
  }
  return Object.keys({ ...direct, ...through }).flatMap((key) =>
    differences(direct[key], through[key], `${path}.${key}`),
  );
}

/** Blanks the numbers, times and ids in a value. */
const blanked = (value: unknown) => JSON.stringify(value)?.replace(/[\da-f.-]*\d[\da-f.-]*/g, '#');

/** A part may differ in its numbers only if the direct runs differ in that part too. */
export function compare(directs: Parts[], through: Parts): string[] {
  return Object.keys({ ...directs[0], ...through }).flatMap((part) => {
    const [first, ...others] = directs.map((parts) => parts[part]);
    const varies = others.some((other) => !isDeepStrictEqual(first, other));
    if (varies && [first, ...others].some((one) => blanked(one) === blanked(through[part]))) return [];
    return differences(first, through[part], part);
  });
}
