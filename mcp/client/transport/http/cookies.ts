// The cookies of one connection. All its requests go to one host and endpoint, so `Domain` and `Path` are not read.
import type { Sender } from '../transport.ts';

interface Cookie {
  value: string;
  expiresAt: number;
  secure: boolean;
}
type Jar = Map<string, Cookie>;

const MOST = { jars: 4096, cookies: 50, bytes: 4096 };

function split(pair: string): [name: string, value: string] {
  const at = pair.indexOf('=');
  return at < 0 ? [pair.trim(), ''] : [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
}

function parse(line: string): [string, Cookie] | undefined {
  const [pair = '', ...rest] = line.split(';');
  const [name, value] = split(pair);
  if (!name || !pair.includes('=') || pair.length > MOST.bytes || /[^ -~\x80-\xff]/.test(pair)) return undefined;
  const attributes = new Map(rest.map(split).map(([key, text]) => [key.toLowerCase(), text]));
  const byAge = Date.now() + Number.parseInt(attributes.get('max-age') ?? '') * 1000;
  const expiresAt = [byAge, Date.parse(attributes.get('expires') ?? '')].find((time) => !Number.isNaN(time));
  return [name, { value, expiresAt: expiresAt ?? Infinity, secure: attributes.has('secure') }];
}

/** Makes the entry the newest, and drops the oldest when there are too many. */
function keep<T>(map: Map<string, T>, key: string, value: T, most: number): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > most) map.delete(map.keys().next().value as string);
}

export class Cookies {
  /** By owner. What a server sets in its answer to one owner is never sent for another. */
  readonly #jars = new Map<string, Jar>();
  readonly #inSession: () => boolean;

  constructor(inSession: () => boolean) {
    this.#inSession = inSession;
  }

  store(sender: Sender, lines: string | string[]): void {
    const key = this.#keyOf(sender);
    const jar = this.#jars.get(key) ?? new Map<string, Cookie>();
    for (const entry of [lines].flat().map(parse)) if (entry) keep(jar, ...entry, MOST.cookies);
    keep(this.#jars, key, jar, MOST.jars);
  }

  /** The `Cookie` header. `given` is the one that the request has already, and its cookies win. */
  header(sender: Sender, origin: string, given: string | undefined): string | undefined {
    if (this.#jars.size === 0) return given;
    // A session lives where its handshake went. With no session, each owner gets cookies of its own from the server.
    const ofSession = this.#inSession() ? this.#jars.get('') : undefined;
    const jar = new Map([...(ofSession ?? []), ...(this.#jars.get(this.#keyOf(sender)) ?? [])]);
    for (const pair of given?.split(';') ?? []) jar.delete(split(pair)[0]);
    const pairs = [...jar]
      .filter(([, { expiresAt, secure }]) => expiresAt > Date.now() && (!secure || origin.startsWith('https:')))
      .map(([name, { value }]) => `${name}=${value}`);
    return [given, ...pairs].filter(Boolean).join('; ') || undefined;
  }

  /** A connection with no session outlives its owners, so a later owner of the same name is told apart by its uid. */
  #keyOf({ owner = '', ownerUid }: Sender): string {
    return ownerUid === undefined || this.#inSession() ? owner : `${owner} ${ownerUid}`;
  }
}
