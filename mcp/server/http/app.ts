// Sets up Fastify to read bodies as bytes, to answer errors as JSON-RPC, and to serve the probes.
import type { AddressInfo } from 'node:net';
import Fastify, { type FastifyInstance } from 'fastify';
import { encodeError } from '../../protocol/encode.ts';
import { CODE, Refusal, RpcError, quoted } from '../../protocol/errors.ts';
import { LIMITS, mebibytes } from '../../protocol/limits.ts';

export const PROBES = ['/healthz', '/readyz'];

const FASTIFY_ERRORS: Record<string, string> = {
  FST_ERR_CTP_BODY_TOO_LARGE: `The message is larger than the limit of ${mebibytes(LIMITS.messageBytes)}`,
  FST_ERR_CTP_INVALID_MEDIA_TYPE: 'The Content-Type must be application/json',
};

export function refusalOf(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  const { statusCode = 500, code = '', message } = error as { statusCode?: number; code?: string; message: string };
  if (statusCode < 500) return new Refusal(statusCode, CODE.invalidRequest, FASTIFY_ERRORS[code] ?? message);
  const internal = RpcError.from(error);
  return new Refusal(500, internal.code, internal.message);
}

/** `unready` gives the reason why the process should get no traffic, if there is one. */
export function createApp(
  unready: () => string | undefined,
  healthHeaders: Record<string, string> = {},
): FastifyInstance {
  const app = Fastify({
    bodyLimit: LIMITS.messageBytes,
    // Longer than a proxy's idle time, so that the proxy is the one to close, and never reuses a closing connection.
    keepAliveTimeout: 125_000,
    requestTimeout: 120_000,
    exposeHeadRoutes: false,
    forceCloseConnections: true,
    routerOptions: { ignoreTrailingSlash: true },
  });
  // No other type is read: a page can send those to any address without asking first.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  app.setErrorHandler((error, _request, reply) => {
    const refusal = refusalOf(error);
    const headers = { ...refusal.headers, 'content-type': 'application/json; charset=utf-8' };
    return reply.code(refusal.status).headers(headers).send(encodeError(undefined, refusal));
  });
  app.setNotFoundHandler(({ method, url }) => {
    const message = `Nothing is served at ${method} ${quoted(url)}; the MCP endpoint is /mcp`;
    throw new Refusal(404, CODE.invalidRequest, message);
  });
  app.get('/healthz', (_request, reply) => reply.headers(healthHeaders).send('ok\n'));
  app.get('/readyz', (_request, reply) => {
    const reason = unready();
    return reply.code(reason ? 503 : 200).send(`${reason ?? 'ok'}\n`);
  });
  return app;
}

/** Returns the port. */
export async function listen(app: FastifyInstance, { host, port }: { host: string; port: number }): Promise<number> {
  await app.listen({ host, port }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EADDRINUSE') throw error;
    throw new Error(`port ${port} on ${host} is in use; choose another with --port`);
  });
  return (app.server.address() as AddressInfo).port;
}

export function bearerToken(authorization: string | undefined): string | undefined {
  return /^bearer +(\S+) *$/i.exec(authorization ?? '')?.[1];
}
