// Rewrites loopback hosts in a call's arguments. Only a string that is wholly a URL, a host:port or a host changes.
import type { JsonObject } from '../../json/exact.ts';
import { eachString } from '../../json/walk.ts';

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
  eachString(params.arguments, (text, holder, key) => {
    const rewritten = rewriteAddress(text, host);
    if (rewritten === text) return;
    holder[key] = rewritten;
    changed++;
  });
  return changed;
}
