// What callers send and get. The API, the MCP tools and the dashboard all take their types from here.
import { z } from 'zod';
import { MAX } from './limits.ts';

const text = (max: number) =>
  z
    .string()
    .max(max, { error: `must be at most ${max} characters`, abort: true })
    .refine((value) => value.trim() !== '', 'must not be blank')
    // BSON would store a replacement character in its place.
    .refine((value) => value.isWellFormed(), 'must not hold half of a surrogate pair');

export const entryId = z
  .string()
  .regex(/^(note|doc|msg)_[0-9a-f]{20}$/, 'must be the id of an entry: note_…, doc_… or msg_…');
export const relationId = z.string().regex(/^rel_[0-9a-f]{20}$/, 'must be the id of a relation: rel_…');
export const workspaceName = z.string().regex(/^[a-z0-9][-.a-z0-9]{0,252}$/, 'must be the name of a workspace');
export const personId = z.string().regex(/^[0-9a-f]{32}$/, 'must be the id of a person');

export const kind = z.enum(['note', 'document', 'episode']);
export const sessionId = text(200);
const role = z.enum(['user', 'assistant', 'system', 'tool']);
const title = text(MAX.title);
export const source = text(MAX.source);
const tags = z.array(text(MAX.tag)).max(MAX.tags);
export const time = z.iso.datetime({ precision: 3 }).meta({ pattern: undefined });
export const digest = z.hash('sha256');
const shared = z.boolean().describe('true lets every workspace that has memory read it. Only you can change it.');

export const newNote = z.strictObject({
  content: text(MAX.note).describe('The fact or decision with its reason, written to be understood on its own.'),
  title: title.optional().describe('A short headline. Its words count most in a search.'),
  tags: tags.optional().describe('Labels to filter by, such as a project name.'),
  shared: shared.optional(),
});

export const newDocument = z.strictObject({
  title,
  content: text(MAX.document).describe('The whole text, as Markdown or plain.'),
  source: source.optional().describe('Its path or URL. Your earlier document with this source is replaced.'),
  shared: shared.optional(),
});

export const newEpisode = z.strictObject({
  sessionId: sessionId.describe('Any name for the conversation; the same for all its messages.'),
  role: role.describe('Who said it.'),
  content: text(MAX.note).describe('What was said.'),
});

export const newRelation = z.strictObject({
  from: entryId.describe('The id of an entry of yours.'),
  to: entryId.describe('The id of an entry of yours, or of a shared one.'),
  type: text(MAX.tag).describe('Read as "from TYPE to": supersedes, depends_on, explains…'),
});

export const change = z.strictObject({
  revision: z.int().describe('The revision that was read. The change is refused if there is a later one.'),
  title: title.nullable().optional(),
  content: text(MAX.document).optional(),
  tags: tags.optional(),
  shared: shared.optional(),
});

export const search = z.strictObject({
  query: text(MAX.query).describe('A question, some words, or the id of an entry. There are no operators.'),
  limit: z.int().min(1).max(MAX.hits).default(8).describe('The most results to return.'),
  tags: tags.optional().describe('Only entries that have all of these tags.'),
  kind: kind.optional().describe('Only entries of this kind. A message is an episode.'),
  skip: z.int().min(0).max(MAX.skipped).optional().describe('How many of the best results to pass over.'),
});

export const maxDepth = z.int().min(1).max(MAX.depth).default(2).describe('How many relations to follow in a row.');

export const entry = z.object({
  id: entryId,
  kind,
  owner: workspaceName,
  person: personId.optional().describe("The person whose entry it is. Without one, it is the workspace's."),
  shared: z.boolean(),
  title: title.optional(),
  content: text(MAX.document),
  tags,
  source: source.optional(),
  sessionId: sessionId.optional(),
  role: role.optional(),
  createdAt: time,
  updatedAt: time,
  revision: z.int().min(1),
});

export const detail = entry.extend({
  previous: entryId.optional().describe('The message before this one in its conversation.'),
  next: entryId.optional().describe('The message after it.'),
});

export const version = entry.pick({ revision: true, updatedAt: true, title: true, content: true, tags: true });
const versionSummary = version.omit({ content: true }).extend({ snippet: z.string() });
export const versions = z.object({ items: z.array(versionSummary) });

export const summary = entry
  .pick({ id: true, kind: true, owner: true, shared: true, tags: true, source: true, sessionId: true, updatedAt: true })
  .extend({ person: entry.shape.person, title: z.string(), snippet: z.string() });

export const hit = summary.extend({
  section: z.string().optional().describe('The headings above the match.'),
  offset: z.int().describe('Where that section starts. Pass it to recall.'),
  score: z.number().describe('Higher is better, among the results of one search.'),
});

export const hits = z.object({
  results: z.array(hit),
  more: z.boolean().describe('Weaker results follow these.'),
  note: z.string().optional().describe('Present when some of the search went by words alone.'),
});

export const backlog = z.object({
  chunks: z.int().describe('How many chunks that the caller can see are found only by their words so far.'),
  hasModel: z.boolean().describe('While this is false, search goes by words alone.'),
});

export const relation = z.object({ id: relationId, ...newRelation.shape });
export const node = summary
  .pick({ id: true, kind: true, owner: true, person: true, title: true })
  .extend({ depth: z.int() });

export const graph = z.object({
  nodes: z.array(node),
  relations: z.array(relation),
  truncated: z.boolean().describe('There is more than fits. Ask again from a node nearer to what you need.'),
});

export const saved = z.object({ id: entryId, shared: z.boolean() });
export const ingested = saved.extend({ outcome: z.enum(['created', 'replaced', 'unchanged']), chunks: z.int() });
export const forgotten = z.object({ forgotten: z.string() });
export const conversation = z.object({ sessionId, messages: z.int(), opening: z.string(), updatedAt: time });
export const identity = z.object({ workspace: workspaceName, person: personId.optional(), tools: z.array(z.string()) });

export const pageOf = <T extends z.ZodType>(item: T) =>
  z.object({ items: z.array(item), cursor: z.string().optional().describe('Present when there is a next page.') });

export type Kind = z.output<typeof kind>;
export type NewNote = z.output<typeof newNote>;
export type NewDocument = z.output<typeof newDocument>;
export type NewEpisode = z.output<typeof newEpisode>;
export type NewRelation = z.output<typeof newRelation>;
export type Change = z.output<typeof change>;
export type Search = z.output<typeof search>;
export type Entry = z.output<typeof entry>;
export type Detail = z.output<typeof detail>;
export type Version = z.output<typeof version>;
export type VersionSummary = z.output<typeof versionSummary>;
export type Hits = z.output<typeof hits>;
export type Backlog = z.output<typeof backlog>;
export type Summary = z.output<typeof summary>;
export type Hit = z.output<typeof hit>;
export type Relation = z.output<typeof relation>;
export type GraphNode = z.output<typeof node>;
export type Graph = z.output<typeof graph>;
export type Ingested = z.output<typeof ingested>;
export type Conversation = z.output<typeof conversation>;
export type Identity = z.output<typeof identity>;
export interface Page<T> {
  items: T[];
  cursor?: string;
}
