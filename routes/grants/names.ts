// The name that clients show for a server's tool, prompt or page. Users copy that name into filters and rules.
import { hash } from 'node:crypto';

/** The 64 characters that clients allow, less the `mcp__cortex__` that some put in front. */
const MAX_EXPOSED_LENGTH = 51;
const DIGEST_LENGTH = 8;
const UNSAFE = /[^A-Za-z0-9_-]/g;

/** The page of an MCP App has this scheme, and hosts refuse any other. */
export const PAGE_SCHEME = 'ui://';

export const isPageUri = (uri: string): boolean => uri.startsWith(PAGE_SCHEME);

/** Whether `<server>_<name>` can be shown as it is. */
export const fits = (server: string, name: string): boolean =>
  server.length + name.length < MAX_EXPOSED_LENGTH && name.search(UNSAFE) < 0;

export function shortened(server: string, name: string, salt = 0): string {
  const stem = `${server}_${name.replaceAll(UNSAFE, '_')}`.slice(0, MAX_EXPOSED_LENGTH - DIGEST_LENGTH - 1);
  return `${stem}-${hash('sha256', `${salt} ${JSON.stringify(name)}`).slice(0, DIGEST_LENGTH)}`;
}

/** `<server>_<name>`, and also the shortened form when clients see that form. */
export function prefixedNames(server: string, name: string): string[] {
  return fits(server, name) ? [`${server}_${name}`] : [`${server}_${name}`, shortened(server, name)];
}
