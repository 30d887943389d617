// The Fastify set-up that memory-api and mcp-memory share: limits, errors and shutdown.
import Fastify, { type FastifyBaseLogger, type FastifyError, type FastifyInstance } from 'fastify';
import { MAX } from './limits.ts';
import { ApiError } from './api-error.ts';

export type Log = Pick<FastifyBaseLogger, 'info' | 'warn' | 'error'>;

export function apiErrorOf(error: unknown, log: Log): ApiError {
  if (error instanceof ApiError) return error;
  const { statusCode = 500, message } = error as FastifyError;
  if (statusCode === 413) return new ApiError(413, `The request is larger than ${MAX.bodyBytes / 2 ** 20} MiB`);
  if (statusCode < 500) return new ApiError(statusCode, message);
  log.error({ err: error }, 'a request failed');
  return new ApiError(500, 'Memory failed unexpectedly: its log has the cause');
}

export function createService(log: Log): FastifyInstance {
  const app = Fastify({
    bodyLimit: MAX.bodyBytes,
    // Longer than a proxy's idle time, so that the proxy never reuses a connection that is closing.
    keepAliveTimeout: 125_000,
  });
  // Refused, because a web page can send this content type to any address with no CORS preflight.
  app.removeContentTypeParser('text/plain');
  app.setErrorHandler((error, _request, reply) => {
    const { status, message } = apiErrorOf(error, log);
    if (status === 503) reply.header('retry-after', 2);
    return reply.code(status).type('application/json').send({ message });
  });
  // Otherwise a connection that was busy when the shutdown began would delay it by the whole keep-alive time.
  app.addHook('preClose', async () => void (app.server.keepAliveTimeout = 1));
  app.get('/healthz', () => 'ok\n');
  return app;
}
