// memory-api: the routes under /api, their OpenAPI document, and the dashboard's files.
import files from '@fastify/static';
import swagger from '@fastify/swagger';
import type { FastifyInstance } from 'fastify';
import { jsonSchemaTransform, serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import { WORKSPACE_HEADER } from '../core/access.ts';
import { ApiError } from '../core/api-error.ts';
import { createService } from '../core/service.ts';
import type { AuthOptions } from './http/callers.ts';
import { ownerRoutes } from './http/owners.ts';
import { routes } from './http/routes.ts';
import { SearchEngine, type EngineOptions } from './search/engine.ts';

export interface ApiOptions extends AuthOptions, EngineOptions {
  /** The folder of the built dashboard. */
  dashboard: string;
}

const PAGE_HEADERS = {
  'content-security-policy': "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
};

export async function createApi({ dashboard, ...options }: ApiOptions): Promise<FastifyInstance> {
  const [app, engine] = [createService(options.log), new SearchEngine(options)];
  app.addHook('onClose', () => engine[Symbol.asyncDispose]());
  app.setValidatorCompiler(validatorCompiler);
  app.setSerializerCompiler(serializerCompiler);
  app.setSchemaErrorFormatter((faults, part) => {
    const described = faults.map(({ instancePath, message }) => `${instancePath.slice(1) || part}: ${message}`);
    return new ApiError(400, described.slice(0, 5).join('; '));
  });
  app.addHook('onRequest', async (_request, reply) => void reply.headers(PAGE_HEADERS));
  await app.register(swagger, {
    transform: jsonSchemaTransform,
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Cortex memory', version: '1' },
      components: {
        securitySchemes: {
          credential: { type: 'http', scheme: 'bearer' },
          workspace: { type: 'apiKey', in: 'header', name: WORKSPACE_HEADER },
        },
      },
      security: [{ credential: [], workspace: [] }],
    },
  });
  await app.register(routes, { prefix: '/api', ...options, engine });
  await app.register(ownerRoutes, { prefix: '/api', ...options });
  await app.register(files, { root: dashboard });

  const unlisted = { schema: { hide: true } };
  app.get('/api/openapi.json', unlisted, () => app.swagger());
  // The pod stays ready through an outage of the database, so that callers get a 503 that names the cause.
  app.get('/readyz', unlisted, () => {
    if (!options.db.prepared) throw new ApiError(503, 'Waiting for the database');
    // In a rollout the old pod goes on serving while this one reads a large index.
    if (!engine.isPreloaded) throw new ApiError(503, 'Reading the search index');
    return 'ok\n';
  });
  return app;
}
