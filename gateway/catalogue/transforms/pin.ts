// Withholds a list whose text differs from what `tools.pin` approves, and works out the digests that make up a pin.
import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { sortKeys, type JsonObject } from '../../../json/exact.ts';
import type { Listing } from '../../../mcp/client/catalogue/listing.ts';
import type { Description } from '../../../mcp/protocol/call.ts';
import { LIST_KINDS, type ListKind } from '../../../mcp/protocol/lists.ts';
import { approves, joinPin } from '../../../routes/grants/pin.ts';
import type { Draft, Transform } from './transform.ts';

/** The digest depends on neither the order of the entries nor that of their keys. */
export function digestOf(kind: ListKind, entries: JsonObject[]): string {
  const definitions = entries.map((entry) => JSON.stringify(entry, sortKeys)).sort();
  return `${kind === 'tools' ? 'sha256' : kind}:${hash('sha256', definitions.join('\n'))}`;
}

/** Cached, because a modern client is told the server's description with every result. */
const instructionsDigests = new WeakMap<Description, string>();

export function instructionsDigest(description: Description | undefined): string | undefined {
  if (!description?.instructions) return undefined;
  const digest = (): string => `instructions:${hash('sha256', JSON.stringify(description.instructions))}`;
  return instructionsDigests.getOrInsertComputed(description, digest);
}

export const checkPin: Transform = (draft) => {
  const covered = draft.items.map(({ entry }) => entry);
  // An empty list has no part in a pin, unless it is that of the tools.
  const part = draft.kind === 'tools' || covered.length > 0 ? digestOf(draft.kind, covered) : undefined;
  draft.pin = { covered, part, withheld: !approves(draft.rules, part) };
  if (draft.pin.withheld) draft.items = [];
};

const comparisons = new WeakMap<Listing, WeakMap<Listing, boolean>>();

/** A server leaves out the tools that a client cannot use. Such a list has no unreviewed text, so it breaks no pin. */
export function isPartOf(own: Listing, shared: Listing): boolean {
  const compare = (): boolean =>
    own.entries.entries().every(([id, entry]) => isDeepStrictEqual(entry, shared.entries.get(id)));
  return comparisons.getOrInsertComputed(own, () => new WeakMap()).getOrInsertComputed(shared, compare);
}

/** The pin that approves all of a server's present text. */
export function pinOf(description: Description | undefined, listOf: (kind: ListKind) => Pick<Draft, 'pin'>): string {
  const [tools, ...others] = LIST_KINDS.map((kind) => listOf(kind).pin?.part);
  return joinPin([tools, instructionsDigest(description), ...others]);
}
