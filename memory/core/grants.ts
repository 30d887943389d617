// The names of memory's tools, which are also the permissions of its API.
import type { Kind } from './schemas.ts';

export const TOOLS = [
  'remember',
  'search_knowledge',
  'recall',
  'ingest_document',
  'store_episodic',
  'relate',
  'query_graph',
  'forget',
] as const;

export type Tool = (typeof TOOLS)[number];

const WRITTEN_BY: Record<Kind, Tool> = { note: 'remember', document: 'ingest_document', episode: 'store_episodic' };

/** No tool edits, so an edit needs the right to remember, and the right to write that kind of entry. */
export const toolsToEdit = (kind: Kind): Tool[] => ['remember', WRITTEN_BY[kind]];
