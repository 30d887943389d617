// Where a client may have its code sent.
import { LOOPBACK } from '../../auth/resources.ts';

/** A browser would run or read these itself, or send them over the network in the clear. */
const NO_APP = /^(javascript|vbscript|data|blob|file|filesystem|about|view-source|http|ftp|wss?):$/;

export const isLoopbackRedirect = (url: URL): boolean => url.protocol === 'http:' && LOOPBACK.includes(url.hostname);

/** HTTPS, plain HTTP on the person's own machine, or the scheme of an installed app. */
export function isSafeRedirect(uri: string): boolean {
  const url = URL.parse(uri);
  if (!url || uri.includes('#') || url.username || url.password) return false;
  return isLoopbackRedirect(url) || !NO_APP.test(url.protocol);
}

/** A program on the person's machine listens on whichever port is free (RFC 8252). */
function withoutFreePort(uri: string): string {
  const url = new URL(uri);
  if (!isLoopbackRedirect(url)) return uri;
  url.port = '';
  return url.href;
}

export const isRegistered = (uri: string, registered: string[]): boolean =>
  isSafeRedirect(uri) && registered.filter(isSafeRedirect).map(withoutFreePort).includes(withoutFreePort(uri));
