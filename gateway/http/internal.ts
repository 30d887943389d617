// The port for the operator, the other replicas and Prometheus. Traefik and workspaces cannot reach it.
import type { FastifyInstance } from 'fastify';
import type { Upstream } from '../../mcp/client/upstream.ts';
import { CODE, Refusal } from '../../mcp/protocol/errors.ts';
import type { Caller } from '../../mcp/server/caller.ts';
import { PROBES, bearerToken, createApp } from '../../mcp/server/http/app.ts';
import { HttpServer } from '../../mcp/server/server.ts';
import { relayCaller } from '../../mcp/relay.ts';
import { QUOTA_HOLDER, workspaceIn } from '../../routes/callers.ts';
import { hashToken } from '../../routes/credentials.ts';
import { GATEWAY } from '../../routes/state.ts';
import { PROMETHEUS_CONTENT_TYPE, prometheusText } from '../../telemetry/metrics.ts';
import { McpBackend } from '../backends/mcp/backend.ts';
import { ACCOUNT_HEADER } from '../connections/account-upstream.ts';
import { filterIn } from '../console/api.ts';
import type { Gateway } from '../gateway.ts';
import { INTERNAL_HEADER, UPSTREAMS_PATH } from '../backends/mcp/endpoints.ts';
import { MCP_PREFIXES } from './public.ts';
import { CALLS_PATH, FORWARDED_PATH, LINKS_PATH, TASKS_PATH } from '../cluster/peers.ts';

const OPEN_PATHS = [...PROBES, '/metrics'];

export interface InternalPort {
  app: FastifyInstance;
  /** Serves the sessions that this replica holds to the others. */
  relay: HttpServer;
}

export function internalApp(gateway: Gateway, unready: () => string | undefined): InternalPort {
  const app = createApp(unready);
  const { network } = gateway;
  app.addHook('onRequest', ({ url, headers }, _reply, done) => {
    const shown = String(headers[INTERNAL_HEADER] ?? bearerToken(headers.authorization));
    const known = network.credential !== '' && hashToken(shown) === hashToken(network.credential);
    if (known || OPEN_PATHS.includes(url)) return done();
    done(new Refusal(gateway.table ? 401 : 503, CODE.unauthorized, 'This port is for Cortex itself'));
  });
  app.get('/metrics', async (_request, reply) => reply.type(PROMETHEUS_CONTENT_TYPE).send(await prometheusText()));
  app.get(GATEWAY.statePath, (_request, reply) => gateway.feed.serve(reply.hijack().raw));
  app.get<{ Params: { key: string } }>(`${LINKS_PATH}/:key`, ({ params }) => gateway.links.held(params.key));
  app.get<{ Querystring: Record<string, unknown> }>(CALLS_PATH, ({ query }) => {
    const { caller, ...filter } = filterIn(query);
    return gateway.recentCalls.list(caller, filter);
  });
  app.delete<{ Querystring: { server: string; taskId: string } }>(TASKS_PATH, ({ query }, reply) => {
    const backend = gateway.registry.backends.get(query.server);
    if (backend instanceof McpBackend) backend.closeTask(query.taskId);
    return reply.code(204).send();
  });

  const relay = new HttpServer({
    signingKey: () => network.credential,
    quotaHolder: QUOTA_HOLDER,
    admit(headers, name = '') {
      const backend = gateway.registry.backends.get(name);
      const callerAt = (upstream: Upstream | undefined): Caller => {
        const caller = upstream && relayCaller(upstream, workspaceIn(headers), headers);
        if (caller) return caller;
        throw new Refusal(404, CODE.unavailable, 'No such server is here');
      };
      if (!(backend instanceof McpBackend)) return callerAt(undefined);
      const account = headers[ACCOUNT_HEADER]?.toString();
      return account === undefined ? callerAt(backend.upstream) : backend.logins.relayed(account).then(callerAt);
    },
  });
  relay.mount(app, { prefixes: [`${UPSTREAMS_PATH}/:server`] });
  gateway.mcp.mount(app, { prefixes: MCP_PREFIXES, forwardedAt: FORWARDED_PATH });
  return { app, relay };
}
