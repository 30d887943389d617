// The port that callers reach.
import type { FastifyInstance } from 'fastify';
import { createApp } from '../../mcp/server/http/app.ts';
import { guardOrigins } from '../../mcp/server/http/origins.ts';
import { GATEWAY_MARK } from '../../routes/callers.ts';
import { serveConnections } from '../connections/browser/routes.ts';
import type { ConsoleOptions } from '../console/api.ts';
import { serveConsole } from '../console/routes.ts';
import type { Gateway } from '../gateway.ts';
import { serveLogin } from '../oauth/endpoints/routes.ts';
import { FORWARD_AUTH_PATH, serveForwardAuth } from './forward-auth.ts';

export const MCP_PREFIXES = ['', '/:server'];

export interface PublicPort {
  /** The names of the gateway's own Service, which need no setting. */
  ownHosts: string[];
  unready: () => string | undefined;
  console?: ConsoleOptions;
}

export async function publicApp(
  gateway: Gateway,
  { ownHosts, unready, console }: PublicPort,
): Promise<FastifyInstance> {
  const app = createApp(unready, { [GATEWAY_MARK]: '1' });
  await guardOrigins(app, {
    exempt: FORWARD_AUTH_PATH,
    allowsHost: (name) => ownHosts.includes(name) || (gateway.table?.access.hosts.includes(name) ?? false),
    allowsOrigin: (origin) => gateway.table?.access.origins.includes(origin) ?? false,
  });
  await serveLogin(app, gateway.login, gateway.browserLogin);
  await serveConnections(app, gateway);
  if (console) await serveConsole(app, gateway, console);
  serveForwardAuth(app, gateway);
  gateway.mcp.mount(app, { prefixes: MCP_PREFIXES });
  return app;
}
