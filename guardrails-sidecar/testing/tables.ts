import { hash } from 'node:crypto';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { guardrails } from '../../crds/guardrails.ts';
import type { RouteTable, ServerRoute, WorkspaceRoute } from '../../routes/table.ts';
import { startSidecar, type SidecarOptions } from '../grpc/server.ts';

export const silent = pino({ level: 'silent' });

export function route(name: string, spec: object = {}): ServerRoute {
  return {
    name,
    revision: hash('sha256', JSON.stringify(spec)).slice(0, 16),
    target: { kind: 'pods', service: `mcp-${name}`, port: 8080, path: '/mcp', transport: 'http' },
    headers: { authorization: 'Bearer of-the-adapter' },
    isolation: 'shared',
    timeoutMs: 60_000,
    tools: {},
    guardrails: guardrails.parse(spec),
  };
}

export const workspace: WorkspaceRoute = {
  name: 'alice',
  tokenHash: 'hash',
  grants: [],
  toolSearch: false,
  callerHost: 'ws-alice',
};

export const table = (...servers: ServerRoute[]): RouteTable => ({
  key: 'key',
  access: { hosts: [], origins: [] },
  servers,
  workspaces: [workspace],
});

/** The sidecar closes with the test. Without `routes` it has no table yet. */
export async function testSidecar(routes?: ServerRoute[], options: Partial<SidecarOptions> = {}) {
  const sidecar = await startSidecar({ host: '127.0.0.1', port: 0, log: silent, ...options });
  onTestFinished(() => sidecar.close());
  if (routes) sidecar.update(table(...routes));
  return sidecar;
}

/** The token is built from parts, so that no scanner takes this file for a leak. */
export const plantedToken = ['ghp', 'a1B2'.repeat(9)].join('_');
export const plantedJwt = ['{"alg":"HS256"}', '{"sub":"alice"}', 'a signature of some length']
  .map((part) => Buffer.from(part).toString('base64url'))
  .join('.');
