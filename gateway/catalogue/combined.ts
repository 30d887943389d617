// What a caller may see and use through all its workspaces together. A token has one, and a person may have several.
import type { JsonObject } from '../../json/exact.ts';
import { RawObject } from '../../json/raw.ts';
import { LISTS, type ListKind } from '../../mcp/protocol/lists.ts';
import { firstRead } from './first-read.ts';
import type { GrantedCatalogue } from './granted.ts';
import { OutputSchemas } from './output-schemas.ts';

/** Merged lists are kept for as long as the lists that they were made from, by a path of those. */
class Merged extends WeakMap<RawObject, Merged> {
  list?: RawObject;
}
const merged = new Merged();

function entriesOf(parts: GrantedCatalogue[], kind: ListKind): JsonObject[] {
  const [byId, outputSchemas] = [new Map<unknown, JsonObject>(), new OutputSchemas(Infinity)];
  for (const entry of parts.flatMap((part) => part.entries(kind, part.backends(), outputSchemas)))
    byId.getOrInsert(entry[LISTS[kind].id], entry);
  return [...byId.values()];
}

function listOf(parts: GrantedCatalogue[], kind: ListKind): RawObject {
  if (parts.length === 1) return (parts[0] as GrantedCatalogue).list(kind);
  const place = parts.reduce((at, part) => at.getOrInsertComputed(part.list(kind), () => new Merged()), merged);
  return (place.list ??= RawObject.of({ [kind]: Buffer.from(JSON.stringify(entriesOf(parts, kind))) }));
}

export class CombinedCatalogue {
  /** By the name of the workspace. */
  readonly parts: GrantedCatalogue[];
  readonly first: GrantedCatalogue;

  constructor(first: GrantedCatalogue, parts: GrantedCatalogue[]) {
    this.first = first;
    this.parts = parts;
  }

  /** Every granted entry. */
  list(kind: ListKind): RawObject {
    return listOf(this.parts, kind);
  }

  /** What a list method gives. The search tools stand for the tools of each workspace that has `toolSearch`. */
  shown(kind: ListKind): RawObject {
    const searching = kind === 'tools' ? this.parts.find(({ toolSearch }) => toolSearch) : undefined;
    if (!searching?.toolSearch) return this.list(kind);
    searching.toolSearch.listed?.(this);
    const listed = entriesOf(
      this.parts.filter(({ toolSearch }) => !toolSearch),
      kind,
    );
    return RawObject.of({ tools: [...searching.entries(kind, [searching.toolSearch]), ...listed] });
  }

  /** Waits for the servers that `shown` needs and that have never been read. Undefined when there are none. */
  firstRead(kind?: ListKind): Promise<unknown> | undefined {
    const waits = this.parts.flatMap((part) => (kind === 'tools' && part.toolSearch ? [] : (firstRead(part) ?? [])));
    return waits.length > 0 ? Promise.all(waits) : undefined;
  }
}
