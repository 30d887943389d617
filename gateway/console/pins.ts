// Keeps the text that each pin approved, since a pin is only a digest, and shows how a server has come to differ from it.
import { isDeepStrictEqual } from 'node:util';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { JsonObject } from '../../json/exact.ts';
import { LISTS, LIST_KINDS } from '../../mcp/protocol/lists.ts';
import { approves } from '../../routes/grants/pin.ts';
import type { Kind, Store } from '../../store/store.ts';
import type { ServerBackend } from '../backends/backend.ts';
import { exposedList } from '../catalogue/exposed-list.ts';
import { instructionsDigest, pinOf } from '../catalogue/transforms/pin.ts';
import type { BrokenPin, Difference } from './shapes.ts';

/** By server and kind of text. `packed` is the entries by name, as JSON in gzip and base64. */
const APPROVED: Kind<{ part: string; packed: string }> = { name: 'approved-text', limit: 5000 };
/** A record has to fit in one object of the API server. */
const MAX_PACKED = 256 * 1024;

type Entries = Record<string, JsonObject>;

interface Text {
  kind: string;
  /** Its digest, which is a part of a pin. */
  part: string | undefined;
  entries: () => Entries;
}

function textsOf(backend: ServerBackend): Text[] {
  const { description } = backend.catalogue;
  const lists = LIST_KINDS.map((kind): Text => {
    const { part, covered = [] } = exposedList(backend, kind).pin ?? {};
    return { kind, part, entries: () => Object.fromEntries(covered.map((one) => [String(one[LISTS[kind].id]), one])) };
  });
  const entries = (): Entries => ({ instructions: { text: description?.instructions } });
  return [...lists, { kind: 'instructions', part: instructionsDigest(description), entries }];
}

function differences(kind: string, approved: Entries, present: Entries): Difference[] {
  const [before, now] = [new Map(Object.entries(approved)), new Map(Object.entries(present))];
  const pairs = [...new Set([...before.keys(), ...now.keys()])].map((name) => ({
    kind,
    name,
    approved: before.get(name),
    present: now.get(name),
  }));
  return pairs.filter((pair) => !isDeepStrictEqual(pair.approved, pair.present));
}

export class Pins {
  readonly #store: Store;
  /** The digests that this replica has dealt with, so that a change of health costs no write. */
  readonly #noted = new WeakMap<ServerBackend, Set<string>>();

  constructor(store: Store) {
    this.#store = store;
  }

  note(backend: ServerBackend): void {
    if (backend.route.tools.pin === undefined || !backend.catalogue.description) return;
    const noted = this.#noted.getOrInsertComputed(backend, () => new Set());
    for (const { kind, part, entries } of textsOf(backend)) {
      if (part === undefined || noted.has(part) || !approves(backend.route.tools, part)) continue;
      noted.add(part);
      const packed = gzipSync(JSON.stringify(entries())).toString('base64');
      if (packed.length > MAX_PACKED) continue;
      // Without the record, the console shows the whole list in place of a difference.
      this.#store
        .update(APPROVED, `${backend.name} ${kind}`, (kept) => (kept?.part === part ? kept : { part, packed }))
        .catch(() => {});
    }
  }

  /** Undefined unless the server has text that its pin does not approve. */
  broken(backend: ServerBackend): BrokenPin | undefined {
    const { name, route, catalogue } = backend;
    const changed = catalogue.description ? textsOf(backend).filter(({ part }) => !approves(route.tools, part)) : [];
    if (changed.length === 0) return undefined;
    const approvedOf = ({ kind }: Text): Entries | undefined => {
      const kept = this.#store.get(APPROVED, `${name} ${kind}`);
      if (!kept || !approves(route.tools, kept.part)) return undefined;
      return JSON.parse(gunzipSync(Buffer.from(kept.packed, 'base64')).toString()) as Entries;
    };
    return {
      digest: pinOf(catalogue.description, (kind) => exposedList(backend, kind)),
      differences: changed.flatMap((text) => differences(text.kind, approvedOf(text) ?? {}, text.entries())),
      unknown: changed.filter((text) => !approvedOf(text)).map(({ kind }) => kind),
    };
  }
}
