// What `cortex memory ingest` and memory tell each other about a file. It travels in `_meta` and not among the tool's
// arguments, because a model has no use for it, and because a change to the tool would break a `tools.pin`.
import { z } from 'zod';
import { MAX } from './limits.ts';
import { digest, entryId, ingested, source, time } from './schemas.ts';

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

/** In the `_meta` of a search, this asks for the documents of a folder's files in place of results. */
export const folder = z.object({
  prefix: z.string().max(MAX.source).describe('What their sources start with.'),
  after: source.optional().describe('The last source of the page before.'),
});

const storedFile = origin.pick({ file: true, repository: true }).extend({
  id: entryId,
  source,
  isCorrected: z.boolean().describe('Its title or text was edited in memory.'),
});

export const filesOfFolder = z.object({ files: z.array(storedFile).describe('By source. The last page is empty.') });

/** The repository decides if both sides name one, since CI checks different projects out at the same path. */
export const isSameFile = (stored: Origin, given: Origin): boolean =>
  stored.repository && given.repository ? stored.repository === given.repository : stored.file === given.file;

export type Origin = z.output<typeof origin>;
export type Filing = z.output<typeof filing>;
export type Filed = z.output<typeof filed>;
export type Folder = z.output<typeof folder>;
export type FilesOfFolder = z.output<typeof filesOfFolder>;
