import { expect, test } from 'vitest';
import { agentWorkspace } from '../crds/agent-workspace.ts';
import { mcpServer } from '../crds/mcp-server.ts';
import { API_VERSION } from '../crds/resource.ts';
import { clusterTarget, compileServer, compileWorkspace } from './compile.ts';
import { isUnderstood, TABLE_VERSION, versionedTable } from './version.ts';

const resource = (kind: string, spec: object) => ({ apiVersion: API_VERSION, kind, metadata: { name: 'web' }, spec });

function serverRoute(spec: object) {
  const server = mcpServer.parse(resource('McpServer', { url: 'https://example.com/mcp', ...spec }));
  return compileServer(server, { target: clusterTarget(server), key: 'key' }).value;
}

const workspaceRoute = (...servers: object[]) =>
  compileWorkspace(agentWorkspace.parse(resource('AgentWorkspace', { servers })), { token: undefined }).value;

const digest = 'a'.repeat(64);

test('a route with only the restrictions of version 1 has no minVersion', () => {
  const guardrails = { deny: [{ when: 'true' }], redactSecrets: true, processors: [{ address: 'policy:1' }] };
  expect(serverRoute({ tools: { deny: ['x'] }, guardrails })).not.toHaveProperty('minVersion');
  expect(workspaceRoute()).not.toHaveProperty('minVersion');
  expect(workspaceRoute({ name: '*', tools: { deny: ['x'] }, prompts: {} })).not.toHaveProperty('minVersion');
});

test('a route has the version of the newest restriction that it uses', () => {
  expect(serverRoute({ tools: { pin: `sha256:${digest}+prompts:${digest}` } }).minVersion).toBe(2);
  expect(workspaceRoute({ name: 'a' }, { name: 'b', resources: { deny: ['x'] } }).minVersion).toBe(2);
  expect(workspaceRoute({ name: 'a', prompts: { allow: [] } }).minVersion).toBe(2);
});

test("a route's version does not raise the table's", () => {
  const workspaces = [workspaceRoute({ name: 'a', prompts: { allow: [] } })];
  const table = { key: 'key', access: { hosts: [], origins: [] }, servers: [], workspaces };
  expect(versionedTable(table)).not.toHaveProperty('minVersion');
});

test('a release understands every version up to its own', () => {
  const versions = [undefined, TABLE_VERSION, TABLE_VERSION + 1];
  expect(versions.map((minVersion) => isUnderstood({ minVersion }))).toEqual([true, true, false]);
});
