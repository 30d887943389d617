/** A log is cut at any byte and wrapped at any column, so a long enough piece of a value counts as the value. */
const PIECE = 8;
/** A value such as "1" or "on" is in every text, and hides nothing. */
const SHORTEST = 4;
const QUOTED_CHARACTERS = 1000;

/** `quote`, with one resource's secrets. */
export type Quote = (words: string) => string;

function spellings(secret: string): string[] {
  const text = secret.trim().toWellFormed();
  if (text.length < SHORTEST) return [];
  const encoded = [JSON.stringify(text).slice(1, -1), encodeURIComponent(text), Buffer.from(text).toString('base64')];
  return [...new Set([text, ...encoded])];
}

/** Someone else's words, made fit for a status: short, and with no Secret's value. */
export function quote(words: string, secrets: Iterable<string>): string {
  const half = QUOTED_CHARACTERS / 2;
  const text = words.length > QUOTED_CHARACTERS ? `${words.slice(0, half)} … ${words.slice(-half)}` : words;
  const hidden = new Uint8Array(text.length);
  for (const secret of [...secrets].flatMap(spellings)) {
    const size = Math.min(PIECE, secret.length);
    for (let at = 0; at + size <= text.length; at++) {
      if (secret.includes(text.slice(at, at + size))) hidden.fill(1, at, at + size);
    }
  }
  const shown = text.split('').map((character, at) => (!hidden[at] ? character : hidden[at - 1] ? '' : '***'));
  return shown.join('').toWellFormed();
}
