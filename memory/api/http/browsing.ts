// The routes that list and read entries and conversations.
import type { FastifyPluginCallbackZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { listed, messagePage } from '../../core/browsing.ts';
import type { Tool } from '../../core/grants.ts';
import * as schemas from '../../core/schemas.ts';
import { listConversations, listEntries, listMessages, readDetail } from '../entries/lists.ts';
import type { Database } from '../storage/database.ts';
import { paging } from '../storage/pages.ts';
import { params, route, runnerOn } from './route.ts';

const listing = paging.extend({
  kind: schemas.kind.optional(),
  tag: z
    .preprocess((given) => [given].flat(), schemas.entry.shape.tags)
    .optional()
    .describe('Only entries that have this tag. It can be repeated.'),
  fold: z.stringbool().optional().describe('true lists each conversation once, as its latest message.'),
});

const stretch = paging
  .extend({
    sessionId: schemas.sessionId,
    before: paging.shape.cursor.describe('The `earlier` of a page, to get the messages before it.'),
    around: schemas.entryId.optional().describe('A message for the middle of the page. If it is gone, the first page.'),
  })
  .refine(
    ({ cursor, before, around }) => [cursor, before, around].filter(Boolean).length <= 1,
    'must have only one of cursor, before and around',
  );

export const browsingRoutes: FastifyPluginCallbackZod<{ db: Database }> = (app, { db }, done) => {
  const run = runnerOn(db);

  app.get(
    '/entries',
    route('List entries, latest first', ['search_knowledge'], { querystring: listing }, schemas.pageOf(listed)),
    (request) => run(request, (scope) => listEntries(scope, request.query)),
  );

  app.get('/entries/:id', route('Read an entry', ['recall'], { params }, schemas.detail), (request) =>
    run(request, (scope) => readDetail(scope, request.params.id)),
  );

  const browsing: Tool[] = ['search_knowledge', 'recall'];
  app.get(
    '/conversations',
    route('List conversations, latest first', browsing, { querystring: paging }, schemas.pageOf(schemas.conversation)),
    (request) => run(request, (scope) => listConversations(scope, request.query)),
  );

  app.get(
    '/episodes',
    route("List a conversation's messages in order", browsing, { querystring: stretch }, messagePage),
    (request) => run(request, (scope) => listMessages(scope, request.query)),
  );
  done();
};
