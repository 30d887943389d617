// A transform changes one backend's list before any workspace sees it.
import type { JsonObject } from '../../../json/exact.ts';
import type { Note } from '../../../mcp/client/catalogue/notes.ts';
import type { ListKind } from '../../../mcp/protocol/lists.ts';
import type { ServerRoute } from '../../../routes/table.ts';

export interface Item {
  /** The backend's own name or URI. */
  name: string;
  /** The name or URI at the server's own endpoint. Only an override makes it differ from `name`. */
  shown: string;
  /** The name or URI at the federated endpoint. */
  exposed: string;
  entry: JsonObject;
  /** The arguments that an override fixes. */
  fixed?: JsonObject;
}

/** A list on its way through the transforms. */
export interface Draft {
  readonly kind: ListKind;
  readonly server: string;
  readonly rules: ServerRoute['tools'];
  items: Item[];
  /** What was mended or left out. */
  readonly notes: Note[];
  /** The entries that a pin covers, their part of a pin, and whether the server's pin disapproves of them. */
  pin?: { covered: JsonObject[]; part: string | undefined; withheld: boolean };
}

export type Transform = (draft: Draft) => void;
