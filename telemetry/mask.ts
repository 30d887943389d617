// Takes the values of secrets out of someone else's words, before they go into a log or a status.
import { unescape } from 'node:querystring';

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

/** A driver may print a URL's password alone, decoded, and that can be shorter than a piece. */
const URL_PASSWORD = /:\/\/[^\s:/]*:([^\s/]{1,256}|\S{1,256}?)@|[?&;]password=([^\s&;"]+)/gi;
const passwordsIn = (secret: string): string[] =>
  [...secret.matchAll(URL_PASSWORD)].flatMap(([, login, field = '']) => [login ?? field, unescape(login ?? field)]);

const piecesOf = (text: string): string[] => Array.from({ length: text.length }, (_, at) => text.slice(at, at + PIECE));

/** With `once`, no set of pieces is built, because for one short text that costs more than it saves. */
export function maskOf(secrets: Iterable<string>, { once = false } = {}): Mask {
  const spelt = [...new Set(secrets)].flatMap((secret) => [secret, ...passwordsIn(secret)]).flatMap(spellings);
  const short = spelt.filter(({ length }) => length < PIECE);
  const pieces = once ? undefined : new Set(spelt.flatMap(piecesOf));
  const isSecret = (piece: string): boolean => pieces?.has(piece) ?? spelt.some((secret) => secret.includes(piece));
  return (text) => {
    const hidden = new Uint8Array(text.length);
    for (const [at, piece] of piecesOf(text).entries()) {
      if (piece.length === PIECE && isSecret(piece)) hidden.fill(1, at, at + PIECE);
      for (const secret of short) if (piece.startsWith(secret)) hidden.fill(1, at, at + secret.length);
    }
    const shown = text.split('').map((character, at) => (!hidden[at] ? character : hidden[at - 1] ? '' : '***'));
    return shown.join('').toWellFormed();
  };
}

const NAMES_A_SECRET = /(?:^|_)(?:API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PAT|CREDENTIALS?)$/i;

/** The values of the variables whose names suggest a credential, and the passwords of proxies. */
export const credentialsIn = (env: Record<string, string | undefined>): string[] =>
  Object.entries(env).flatMap(([name, value]) => {
    if (value && /_PROXY$/i.test(name)) return passwordsIn(value.includes('://') ? value : `://${value}`);
    return value && NAMES_A_SECRET.test(name) ? [value] : [];
  });
