import { hash } from 'node:crypto';

/** Orders candidates for a key in a way that every process agrees on, and that few keys leave when candidates change. */
export function rank(candidates: string[], key: string): string[] {
  if (candidates.length < 2) return candidates;
  return candidates
    .map((candidate) => ({ candidate, weight: hash('sha256', `${key}\n${candidate}`) }))
    .sort((a, b) => (a.weight < b.weight ? -1 : 1))
    .map(({ candidate }) => candidate);
}
