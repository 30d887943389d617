// What `cortex memory ingest` and memory tell each other about a file. It travels in `_meta` and not among the tool's
// arguments, because a model has no use for it, and because a change to the tool would break a `tools.pin`.
import { z } from 'zod';
import { digest, ingested, source, time } from './schemas.ts';

export const ORIGIN_KEY = 'dev.cortex/origin';

export const origin = z
  .object({
    file: digest.describe("A digest of the file's absolute path."),
    repository: digest.describe("A digest of its repository's address, which every clone has in common."),
    project: source.describe("What to add to a source that another folder's file has. Unset, that file is replaced."),
    modifiedAt: time.describe('When the file last changed.'),
  })
  .partial();

export const filing = z.object({
  source: source.describe('The source that it is stored under.'),
  correction: z.enum(['kept', 'replaced']).optional().describe('What became of an edit that was made in memory.'),
});

export const filed = ingested.extend({ filing: filing.optional().describe('Present when `file` was given.') });

export type Origin = z.output<typeof origin>;
export type Filing = z.output<typeof filing>;
export type Filed = z.output<typeof filed>;
