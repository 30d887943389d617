import { API_VERSION } from '../../crds/resource.ts';
import { images } from '../harness/index.ts';

export const FIXTURE = ['node', '/srv/fixtures/main.ts'];

const resource = (kind: string, name: string, spec: object) => ({
  apiVersion: API_VERSION,
  kind,
  metadata: { name },
  spec,
});

export const server = (name: string, spec: object) => resource('McpServer', name, spec);

export const workspace = (name: string, spec: object = { servers: [{ name: '*' }] }) =>
  resource('AgentWorkspace', name, spec);

/** For a cluster with no node, where it never runs. */
export const stdio = (name: string, spec: object = {}) => server(name, { command: ['node', 'server.js'], ...spec });

export const fromSecret = (name: string, key: string) => ({ valueFrom: { secretKeyRef: { name, key } } });

export const stdioFixture = (name: string, spec: object = {}) =>
  server(name, { image: images.servers, command: [...FIXTURE, '--era=legacy', '--transport=stdio'], ...spec });

export const httpFixture = (name: string, spec: object = {}) =>
  server(name, {
    image: images.servers,
    command: [...FIXTURE, '--era=legacy', '--transport=http', '--host=::', '--port=3000'],
    port: 3000,
    ...spec,
  });

export const secret = (name: string, values: Record<string, string>) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  data: Object.fromEntries(Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString('base64')])),
});

export const configMap = (name: string, data: Record<string, string>) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data,
});
