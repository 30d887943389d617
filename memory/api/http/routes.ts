// The routes under /api that workspaces call, each with the tools that its caller must be granted.
import type { FastifyPluginCallbackZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { toolsToEdit } from '../../core/grants.ts';
import { filed, filesOfFolder, folder, origin } from '../../core/origin.ts';
import * as schemas from '../../core/schemas.ts';
import type { Log } from '../../core/service.ts';
import { listFiles } from '../entries/sources.ts';
import type { SearchEngine } from '../search/engine.ts';
import { archiveRoutes } from './archive.ts';
import { auditChanges } from './audit.ts';
import { browsingRoutes } from './browsing.ts';
import { demand, identify, type AuthOptions } from './callers.ts';
import type { Database } from '../storage/database.ts';
import { ingestDocument } from '../entries/documents.ts';
import { addEpisode, addNote, changeEntry, deleteEntry, readEntry } from '../entries/entries.ts';
import { deleteRelation, relate, walk } from '../entries/graph.ts';
import { backlogOf, searchEntries } from '../search/search.ts';
import { callerOf, params, route, runnerOn } from './route.ts';
import { versionRoutes } from './versions.ts';

export const routes: FastifyPluginCallbackZod<AuthOptions & { db: Database; engine: SearchEngine; log: Log }> = (
  app,
  options,
  done,
) => {
  const { db, engine } = options;
  const run = runnerOn(db);

  app.decorateRequest('caller', null);
  app.addHook('onRequest', async (request, reply) => {
    reply.header('cache-control', 'no-store');
    request.setDecorator('caller', await identify(request.headers, options));
    demand(callerOf(request), request.routeOptions.config.tools ?? []);
  });
  auditChanges(app, options.log);

  app.get('/identity', route('Who is calling, and with which tools', [], {}, schemas.identity), callerOf);

  app.post('/notes', route('Store a note', ['remember'], { body: schemas.newNote }, schemas.saved), (request) =>
    run(request, (scope) => addNote(scope, request.body)),
  );

  app.post(
    '/episodes',
    route('Store a message of a conversation', ['store_episodic'], { body: schemas.newEpisode }, schemas.saved),
    (request) => run(request, (scope) => addEpisode(scope, request.body)),
  );

  const fromFile = { body: schemas.newDocument, querystring: origin };
  app.post('/documents', route('Store or replace a document', ['ingest_document'], fromFile, filed), (request) =>
    run(request, (scope) => ingestDocument(scope, request.body, request.query)),
  );

  const ofFolder = { querystring: folder };
  app.get(
    '/files',
    route("List the documents of a folder's files", ['search_knowledge'], ofFolder, filesOfFolder),
    (request) => run(request, (scope) => listFiles(scope, request.query)),
  );

  app.post('/search', route('Search', ['search_knowledge'], { body: schemas.search }, schemas.hits), (request) =>
    run(request, (scope) => searchEntries(engine, scope, request.body)),
  );

  app.get('/backlog', route('What search has yet to embed', ['search_knowledge'], {}, schemas.backlog), (request) =>
    run(request, (scope) => backlogOf(engine, scope)),
  );

  app.patch(
    '/entries/:id',
    route('Edit or share an entry', ['remember', 'recall'], { params, body: schemas.change }, schemas.entry),
    (request) =>
      run(request, async (scope) => {
        demand(callerOf(request), toolsToEdit((await readEntry(scope, request.params.id)).kind));
        return changeEntry(scope, request.params.id, request.body);
      }),
  );

  app.delete(
    '/entries/:id',
    route('Delete an entry and its relations', ['forget'], { params }, schemas.forgotten),
    (request) =>
      run(request, (scope) => deleteEntry(scope, request.params.id)).then(() => ({ forgotten: request.params.id })),
  );

  const toDepth = { params, querystring: z.object({ maxDepth: z.coerce.number().optional().pipe(schemas.maxDepth) }) };
  app.get('/entries/:id/graph', route('Follow relations', ['query_graph'], toDepth, schemas.graph), (request) =>
    run(request, (scope) => walk(scope, request.params.id, request.query.maxDepth)),
  );

  app.post(
    '/relations',
    route('Relate two entries', ['relate'], { body: schemas.newRelation }, schemas.relation),
    (request) => run(request, (scope) => relate(scope, request.body)),
  );

  app.delete(
    '/relations/:id',
    route('Delete a relation', ['forget'], { params: z.object({ id: schemas.relationId }) }, schemas.forgotten),
    (request) =>
      run(request, (scope) => deleteRelation(scope, request.params.id)).then(() => ({ forgotten: request.params.id })),
  );

  app.register(browsingRoutes, { db });
  app.register(versionRoutes, { db });
  app.register(archiveRoutes, { db });
  done();
};
