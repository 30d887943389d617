// Makes the text of a server or a container safe to quote in a status.
import { maskOf } from '../../telemetry/mask.ts';

const QUOTED_CHARACTERS = 1000;

/** `quote`, with one resource's secrets. */
export type Quote = (words: string) => string;

/** Shortens the text, and masks every Secret's value in it. */
export function quote(words: string, secrets: Iterable<string>): string {
  const half = QUOTED_CHARACTERS / 2;
  const mask = maskOf(secrets, { once: true });
  return mask(words.length > QUOTED_CHARACTERS ? `${words.slice(0, half)} … ${words.slice(-half)}` : words);
}
