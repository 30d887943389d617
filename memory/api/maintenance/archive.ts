// The format of an export, in JSON Lines: a header, entries, their versions, relations, and a last line that shows the
// file to be whole. Chunks are left out, and made again on import.
import { z } from 'zod';
import { entry, entryId, newRelation, version } from '../../core/schemas.ts';
import { ingestion } from '../storage/records.ts';

/** Version 2 adds `person`, which a reader of version 1 would drop, giving the entry to the whole workspace. */
export const HEADER = { format: 'cortex-memory', version: 2 };

export const header = z.object({
  format: z.literal(HEADER.format, 'this is not an export of Cortex memory'),
  version: z.int().max(HEADER.version, 'a later release wrote this export: upgrade Cortex'),
});

export const line = z.discriminatedUnion('record', [
  entry
    .extend({ record: z.literal('entry'), ingestion: ingestion.optional() })
    .refine(({ kind, sessionId, role }) => (kind === 'episode') === Boolean(sessionId && role), {
      error: 'an episode, and only an episode, has a sessionId and a role',
    }),
  version.extend({ record: z.literal('version'), entry: entryId }),
  z.object({ record: z.literal('relation'), ...newRelation.shape }),
  z.object({ record: z.literal('end'), records: z.int() }),
]);
