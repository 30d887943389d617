// Takes the values of secrets out of someone else's words, before they go into a log or a status.

/** A log is cut at any byte and wrapped at any column, so a long enough piece of a value counts as the value. */
const PIECE = 8;
/** A value such as "1" or "on" is in every text, and hides nothing. */
const SHORTEST = 4;

export type Mask = (text: string) => string;

function spellings(secret: string): string[] {
  const text = secret.trim().toWellFormed();
  if (text.length < SHORTEST) return [];
  const encoded = [JSON.stringify(text).slice(1, -1), encodeURIComponent(text), Buffer.from(text).toString('base64')];
  return [...new Set([text, ...encoded])];
}

export function maskOf(secrets: Iterable<string>): Mask {
  const spelt = [...new Set(secrets)].flatMap(spellings);
  return (text) => {
    const hidden = new Uint8Array(text.length);
    for (const secret of spelt) {
      const size = Math.min(PIECE, secret.length);
      for (let at = 0; at + size <= text.length; at++) {
        if (secret.includes(text.slice(at, at + size))) hidden.fill(1, at, at + size);
      }
    }
    const shown = text.split('').map((character, at) => (!hidden[at] ? character : hidden[at - 1] ? '' : '***'));
    return shown.join('').toWellFormed();
  };
}

const NAMES_A_SECRET = /(?:^|_)(?:API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PAT|CREDENTIALS?)$/i;

/** The values of the variables whose names suggest a credential. */
export const credentialsIn = (env: Record<string, string | undefined>): string[] =>
  Object.entries(env).flatMap(([name, value]) => (value && NAMES_A_SECRET.test(name) ? [value] : []));
