// Rewrites loopback hosts in a call's arguments. Only a string that is wholly a URL, a host:port or a host changes.
import { isObject, type JsonObject } from '../../json/exact.ts';

const SCHEME = String.raw`[a-z][a-z0-9+.-]{0,31}(?::[a-z][a-z0-9+.-]{0,31})?://`;
/** A backslash ends the host for a browser, so the text before a backslash is no user name. */
const USER = String.raw`[^\s/\\?#@]{0,1024}@`;
const HOST = String.raw`(?:localhost|127\.0\.0\.1|\[::1\])`;
const PORT = String.raw`:\d{1,5}`;

/** `file://localhost/etc` names no machine to connect to. Without a port, `localhost/x` is a path or an image. */
const LOOPBACK = new RegExp(
  `^(?:(?!file:)(${SCHEME}(?:${USER})?)${HOST}(?=(?:${PORT})?(?:[/?#]|$))|${HOST}(?=$|${PORT}(?:[/?#]|$)))`,
  'i',
);

export function rewriteAddress(text: string, host: string): string {
  const found = LOOPBACK.exec(text);
  if (!found || /\s/.test(text)) return text;
  return (found[1] ?? '') + host + text.slice(found[0].length);
}

/** Rewrites, in place, the strings at any depth of `params.arguments`. Returns how many changed. */
export function rewriteLoopback(params: JsonObject, host: string): number {
  let changed = 0;
  const open: unknown[] = [params.arguments];
  while (open.length > 0) {
    const holder = open.pop();
    if (!isObject(holder) && !Array.isArray(holder)) continue;
    const entries = holder as Record<string | number, unknown>;
    for (const key of Array.isArray(holder) ? holder.keys() : Object.keys(holder)) {
      const value = entries[key];
      if (typeof value === 'object') open.push(value);
      const rewritten = typeof value === 'string' ? rewriteAddress(value, host) : value;
      if (rewritten === value) continue;
      entries[key] = rewritten;
      changed++;
    }
  }
  return changed;
}
