// A pin is the digest of a server's tools, and then one for each other kind of text that the server has:
// `sha256:<hex>+instructions:<hex>+prompts:<hex>`. Resource lists change often, so a changed list alone is withheld.
import type { McpServerSpec } from '../../crds/mcp-server.ts';
import type { ServerRoute } from '../table.ts';

export const joinPin = (parts: (string | undefined)[]): string => parts.filter(Boolean).join('+');

/** The tools' digest stands alone in `pin`, where a gateway of 0.1.0 looks for it. */
export function compileTools({ pin, ...filter }: McpServerSpec['tools'] = {}): ServerRoute['tools'] {
  if (pin === undefined) return filter;
  const [tools, ...alsoPinned] = pin.split('+');
  return { ...filter, pin: tools, alsoPinned };
}

/** Whether a server with these `tools` may show the text that has this digest. */
export function approves({ pin, alsoPinned }: ServerRoute['tools'], part: string | undefined): boolean {
  return pin === undefined || part === undefined || part === pin || (alsoPinned?.includes(part) ?? false);
}

/** The kinds of text, such as `tools` and `prompts`, whose digests in `present` the pin does not approve. */
export function unapproved(tools: ServerRoute['tools'], present: string): string[] {
  const parts = present.split('+').filter((part) => !approves(tools, part));
  return parts.map((part) => part.slice(0, part.indexOf(':')).replace('sha256', 'tools'));
}
