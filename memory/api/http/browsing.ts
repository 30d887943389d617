// The routes that list and read entries and conversations.
import type { FastifyPluginCallbackZod } from 'fastify-type-provider-zod';
import type { Tool } from '../../core/grants.ts';
import * as schemas from '../../core/schemas.ts';
import { listConversations, listEntries, listMessages, readDetail } from '../entries/lists.ts';
import type { Database } from '../storage/database.ts';
import { paging } from '../storage/pages.ts';
import { params, route, runnerOn } from './route.ts';

export const browsingRoutes: FastifyPluginCallbackZod<{ db: Database }> = (app, { db }, done) => {
  const run = runnerOn(db);

  const ofKind = { querystring: paging.extend({ kind: schemas.kind.optional() }) };
  app.get(
    '/entries',
    route('List entries, latest first', ['search_knowledge'], ofKind, schemas.pageOf(schemas.summary)),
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

  const ofSession = { querystring: paging.extend({ sessionId: schemas.sessionId }) };
  app.get(
    '/episodes',
    route("List a conversation's messages in order", browsing, ofSession, schemas.pageOf(schemas.entry)),
    (request) => run(request, (scope) => listMessages(scope, request.query.sessionId, request.query)),
  );
  done();
};
