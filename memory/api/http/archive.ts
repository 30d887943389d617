// The routes by which a caller exports and imports what it may change.
import { finished, Readable } from 'node:stream';
import type { FastifyPluginCallbackZod } from 'fastify-type-provider-zod';
import { ApiError } from '../../core/api-error.ts';
import type { Tool } from '../../core/grants.ts';
import { keyOf } from '../../core/holder.ts';
import { exportOf } from '../maintenance/export.ts';
import { imported, importLines } from '../maintenance/import.ts';
import type { Database } from '../storage/database.ts';
import { changeableBy } from '../storage/records.ts';
import { callerOf, route, runnerOn } from './route.ts';

const JSON_LINES = 'application/x-ndjson';

export const archiveRoutes: FastifyPluginCallbackZod<{ db: Database }> = (app, { db }, done) => {
  const run = runnerOn(db);
  /** Each export takes room on disk until it has been read. */
  const exporting = new Set<string>();
  app.addContentTypeParser(JSON_LINES, (_request, body, parsed) => parsed(null, body));

  const reading: Tool[] = ['search_knowledge', 'recall', 'query_graph'];
  const schema = { summary: 'All that the caller may change, as JSON Lines' };
  app.get('/export', { config: { tools: reading }, schema, exposeHeadRoute: false }, async (request, reply) => {
    const key = keyOf(callerOf(request));
    if (exporting.has(key)) throw new ApiError(429, 'An export of yours is under way: wait for its end');
    exporting.add(key);
    const release = (): boolean => exporting.delete(key);
    const lines = await run(request, (scope) => exportOf(db, changeableBy(scope))).catch((error: unknown) => {
      release();
      throw error;
    });
    // This also tells of a caller that has left already.
    finished(reply.raw, () => {
      lines.destroy();
      release();
    });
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
  done();
};
