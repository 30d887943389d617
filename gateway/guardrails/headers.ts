// Applies the changes that a processor may make to the headers of the upstream request.
import type { HeaderMutation } from '../../guardrails-sidecar/grpc/contract.ts';
import type { ServerRoute } from '../../routes/table.ts';
import type { HeaderChanges } from './verdicts.ts';

const NAME = /^[-!#$%&'*+.^_`|~0-9a-z]+$/;
const VALUE = /^[\t -~]*$/;
const RESERVED =
  /^(mcp-.*|x-cortex-.*|content-.*|proxy-.*|accept|accept-encoding|connection|expect|host|keep-alive|last-event-id|te|trailer|transfer-encoding|upgrade)$/;

/** The route's own headers are protected, because they hold the adapter's credential or the server owner's values. */
function mayChange(name: string, route: ServerRoute): boolean {
  return NAME.test(name) && !RESERVED.test(name) && !Object.hasOwn(route.headers, name);
}

/** Maps a header's name to its value, or to undefined once the header is removed. */
export type HeaderEdits = Map<string, string | undefined>;

/** Returns how many changes were not allowed. */
export function editHeaders(edits: HeaderEdits, { set = [], remove = [] }: HeaderMutation, route: ServerRoute): number {
  const values = set
    .map(({ key = '', value }) => ({ name: key.toLowerCase(), text: value?.toString('latin1') ?? '' }))
    .filter(({ name, text }) => mayChange(name, route) && VALUE.test(text));
  const removed = remove.map((name) => name.toLowerCase()).filter((name) => mayChange(name, route));
  for (const [name, group] of Map.groupBy(values, (header) => header.name)) {
    edits.set(name, group.map(({ text }) => text).join(', '));
  }
  for (const name of removed) edits.set(name, undefined);
  return set.length - values.length + remove.length - removed.length;
}

export function headerChanges(edits: HeaderEdits): HeaderChanges {
  const kept = [...edits].filter((entry): entry is [string, string] => entry[1] !== undefined);
  return { set: Object.fromEntries(kept), remove: [...edits.keys()].filter((name) => edits.get(name) === undefined) };
}
