const FIRST_MS = 250;
const LONGEST_MS = 30_000;

/** How long to wait before the next try: doubling, with jitter so that replicas fall out of step. */
export function backoffMs(failures: number, longestMs = LONGEST_MS): number {
  return Math.min(FIRST_MS * 2 ** (failures - 1), longestMs) * (0.8 + Math.random() * 0.2);
}

/** Something that lasted this long before it broke is not counted as failing again and again. */
export const SETTLED_MS = 10_000;

export const failuresAfter = (failures: number, startedAt: number): number =>
  Date.now() - startedAt > SETTLED_MS ? 1 : failures + 1;
