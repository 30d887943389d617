// Finds the name that someone most likely meant to type.
import { distance } from 'fastest-levenshtein';

export function nearName(given: string, known: string[], allowed = Math.max(2, given.length / 3)): string | undefined {
  const typed = given.toLowerCase();
  const [best] = known
    .filter((word) => Math.abs(word.length - given.length) <= allowed)
    .map((word) => ({ word, edits: distance(typed, word.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  return best && best.edits <= allowed ? best.word : undefined;
}

export function didYouMean(given: string, known: string[]): string | undefined {
  const near = nearName(given, known);
  return near && `did you mean "${near}"?`;
}
