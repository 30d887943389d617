// The routes under /api that workspaces call, each with the tools that its caller must be granted.
import { Readable } from 'node:stream';
import type { FastifyPluginCallbackZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { toolsToEdit, type Tool } from '../../core/grants.ts';
import { filed, origin } from '../../core/origin.ts';
import { ApiError } from '../../core/api-error.ts';
import * as schemas from '../../core/schemas.ts';
import { exportLines, imported, importLines } from '../maintenance/archive.ts';
import { browsingRoutes } from './browsing.ts';
import { demand, identify, type AuthOptions } from './callers.ts';
import type { Database } from '../storage/database.ts';
import { ingestDocument } from '../entries/documents.ts';
import { addEntry, changeEntry, deleteEntry, readEntry } from '../entries/entries.ts';
import { deleteRelation, relate, walk } from '../entries/graph.ts';
import { changeableBy } from '../storage/records.ts';
import { searchEntries } from '../search/search.ts';
import { callerOf, params, route, runnerOn } from './route.ts';
import { versionRoutes } from './versions.ts';

const JSON_LINES = 'application/x-ndjson';

export const routes: FastifyPluginCallbackZod<AuthOptions & { db: Database }> = (app, options, done) => {
  const { db } = options;
  const run = runnerOn(db);

  app.decorateRequest('caller', null);
  app.addHook('onRequest', async (request, reply) => {
    reply.header('cache-control', 'no-store');
    request.setDecorator('caller', await identify(request.headers, options));
    demand(callerOf(request), request.routeOptions.config.tools ?? []);
  });
  app.addContentTypeParser(JSON_LINES, (_request, body, parsed) => parsed(null, body));

  app.get('/identity', route('Who is calling, and with which tools', [], {}, schemas.identity), callerOf);

  app.post('/notes', route('Store a note', ['remember'], { body: schemas.newNote }, schemas.saved), (request) =>
    run(request, (scope) => addEntry(scope, 'note', request.body)),
  );

  app.post(
    '/episodes',
    route('Store a message of a conversation', ['store_episodic'], { body: schemas.newEpisode }, schemas.saved),
    (request) => run(request, (scope) => addEntry(scope, 'episode', request.body)),
  );

  const fromFile = { body: schemas.newDocument, querystring: origin };
  app.post('/documents', route('Store or replace a document', ['ingest_document'], fromFile, filed), (request) =>
    run(request, (scope) => ingestDocument(scope, request.body, request.query)),
  );

  app.post('/search', route('Search', ['search_knowledge'], { body: schemas.search }, schemas.hits), (request) =>
    run(request, async (scope) => ({ results: await searchEntries(scope, request.body), more: false })),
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

  const reading: Tool[] = ['search_knowledge', 'recall', 'query_graph'];
  const schema = { summary: 'All that the caller may change, as JSON Lines' };
  app.get('/export', { config: { tools: reading }, schema }, async (request, reply) => {
    const lines = await run(request, async (scope) => Readable.from(exportLines(db, changeableBy(scope))));
    return reply.type(JSON_LINES).send(lines);
  });

  const writing: Tool[] = ['remember', 'ingest_document', 'store_episodic', 'relate'];
  app.post(
    '/import',
    route(`Add the records of an export, sent as ${JSON_LINES}`, writing, {}, imported),
    (request) => {
      if (!(request.body instanceof Readable)) throw new ApiError(415, `The Content-Type must be ${JSON_LINES}`);
      return importLines(db, request.body, { caller: callerOf(request) });
    },
  );
  app.register(browsingRoutes, { db });
  app.register(versionRoutes, { db });
  done();
};
