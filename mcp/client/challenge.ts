// A server's demand for an OAuth token, as RFC 6750 and RFC 9728 write it in WWW-Authenticate.

export interface Challenge {
  /** 401 asks for a token, or for another. 403 asks for one with more scopes. */
  status: 401 | 403;
  scope?: string;
  resourceMetadata?: string;
  /** Set when another request was refused in the same way, which shows that the server did not read this one. */
  general?: true;
}

const MAX_HEADER_LENGTH = 8192;
/** A scheme, or else a parameter with its quoted or bare value. */
const ITEM = /([^\s,="]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,"]*)))?/g;

/** The header may hold several challenges, each with parameters of its own. */
function bearerParameters(header: string): Map<string, string> | undefined {
  let found: Map<string, string> | undefined;
  for (const [, name = '', quoted, bare] of header.matchAll(ITEM)) {
    const value = quoted?.replaceAll(/\\(.)/g, '$1') ?? bare;
    if (value !== undefined) found?.set(name.toLowerCase(), value);
    else if (found) break;
    else if (name.toLowerCase() === 'bearer') found = new Map();
  }
  return found;
}

export function challengeIn(status: number, header: string | string[] | null | undefined): Challenge | undefined {
  const parameters = bearerParameters(String(header).slice(0, MAX_HEADER_LENGTH));
  const lacksScope = status === 403 && parameters?.get('error') === 'insufficient_scope';
  if (!parameters || (status !== 401 && !lacksScope)) return undefined;
  const [scope, resourceMetadata] = ['scope', 'resource_metadata'].map((name) => parameters.get(name) || undefined);
  return { status: lacksScope ? 403 : 401, scope, resourceMetadata };
}

/** Kept beside the error, because that may be the server's own, which goes to the caller as it is. */
const challenges = new WeakMap<object, Challenge>();

export const challengeOf = (error: unknown): Challenge | undefined => challenges.get(error as object);

export function withChallenge<T extends object>(error: T, challenge: Challenge | undefined): T {
  if (challenge) challenges.set(error, challenge);
  return error;
}
