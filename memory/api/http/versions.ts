// The routes that read an entry's earlier versions. To bring one back, a caller sends its text as an edit.
import type { FastifyPluginCallbackZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import * as schemas from '../../core/schemas.ts';
import { listVersions, readVersion } from '../entries/versions.ts';
import type { Database } from '../storage/database.ts';
import { params, route, runnerOn } from './route.ts';

export const versionRoutes: FastifyPluginCallbackZod<{ db: Database }> = (app, { db }, done) => {
  const run = runnerOn(db);

  app.get(
    '/entries/:id/versions',
    route("List an entry's earlier versions, latest first", ['recall'], { params }, schemas.versions),
    (request) => run(request, async (scope) => ({ items: await listVersions(scope, request.params.id) })),
  );

  const ofRevision = { params: params.extend({ revision: z.coerce.number().int() }) };
  app.get(
    '/entries/:id/versions/:revision',
    route('Read an earlier version', ['recall'], ofRevision, schemas.version),
    (request) => run(request, (scope) => readVersion(scope, request.params.id, request.params.revision)),
  );
  done();
};
