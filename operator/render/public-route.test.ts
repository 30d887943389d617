import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { LIMITS } from '../../mcp/protocol/limits.ts';
import { cortex } from '../../testing/command.ts';

const server = (name: string, spec: object = {}) => ({
  apiVersion: 'cortex.dev/v1alpha1',
  kind: 'McpServer',
  metadata: { name },
  spec: { url: 'https://mcp.example.com/mcp', ...spec },
});

function render(settings: object, ...servers: object[]) {
  const data = Object.entries({ host: 'tools.example.com', ...settings }).map(([key, value]) => [
    key,
    JSON.stringify(value),
  ]);
  const configMap = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'cortex-settings' },
    data: Object.fromEntries(data),
  };
  const input = [configMap, server('notes'), ...servers].map((object) => JSON.stringify(object)).join('\n---\n');
  const { stdout, stderr } = cortex(['render', '-f', '-'], { input });
  const objects = parseAllDocuments(stdout).map((document) => document.toJS());
  const policy = objects.find(({ kind, metadata }) => kind === 'NetworkPolicy' && metadata.name === 'agentgateway');
  return { stderr, policy, routes: objects.filter(({ kind }) => kind !== 'NetworkPolicy') };
}

const parentRefs = [{ name: 'public', namespace: 'edge', sectionName: 'https' }];
const oidc = { issuer: 'https://login.example.com' };

test('with httpRoute, one route takes the whole host, and a server with a host of its own gets its paths there', () => {
  const { routes } = render({ httpRoute: { parentRefs }, oidc }, server('own', { host: 'own.example.com' }));
  expect(
    routes.map(({ kind, spec }) => [kind, spec.hostnames, spec.rules[0].matches.map(({ path }) => path.value)]),
  ).toEqual([
    ['HTTPRoute', ['tools.example.com'], ['/']],
    ['HTTPRoute', ['own.example.com'], ['/own', '/.well-known/oauth-protected-resource/own']],
  ]);
  expect(routes[0].spec).toMatchObject({
    parentRefs,
    rules: [{ backendRefs: [{ name: 'agentgateway', port: 8080 }] }],
  });
});

test("the route switches off the proxy's timeout, unless liftTimeout is false", () => {
  const timeouts = (more: object) => render({ httpRoute: { parentRefs, ...more } }).routes[0].spec.rules[0].timeouts;
  expect(timeouts({})).toEqual({ request: '0s' });
  expect(timeouts({ liftTimeout: false })).toBeUndefined();
});

test("an Ingress has the class, the certificate and the annotations, and admits the gateway's largest message", () => {
  const ingress = { className: 'nginx', annotations: { 'nginx.org/client-max-body-size': '2m' } };
  expect(render({ ingress, tls: { secretName: 'certificate' } }).routes).toMatchObject([
    {
      kind: 'Ingress',
      metadata: {
        annotations: {
          'nginx.org/client-max-body-size': '2m',
          'nginx.ingress.kubernetes.io/proxy-body-size': `${LIMITS.messageBytes / 2 ** 20}m`,
        },
      },
      spec: { ingressClassName: 'nginx', tls: [{ hosts: ['tools.example.com'], secretName: 'certificate' }] },
    },
  ]);
});

test('a route opens only the MCP port to any source, and `from` narrows that', () => {
  const openPorts = (settings: object) =>
    render(settings).policy.spec.ingress.flatMap(({ from, ports }) => (from.length === 0 ? ports : []));
  const from = [{ ipBlock: { cidr: '10.1.0.0/16' } }];
  expect(openPorts({})).toEqual([]);
  expect(openPorts({ ingress: {} })).toEqual([{ port: 8080, protocol: 'TCP' }]);
  expect(openPorts({ httpRoute: { parentRefs, from } })).toEqual([]);
  expect(render({ ingress: { from } }).policy.spec.ingress).toContainEqual({
    from,
    ports: [{ port: 8080, protocol: 'TCP' }],
  });
});

test.for([
  [{ ingress: {}, httpRoute: { parentRefs } }, 'cannot be set beside httpRoute'],
  [{ ingress: {}, middlewares: [{ name: 'office-only' }] }, 'middlewares: would not apply'],
  [{ ingress: { from: [] } }, 'ingress.from'],
] as const)('%j is refused', ([settings, words]) => {
  expect(render(settings)).toMatchObject({ routes: [], stderr: expect.stringContaining(words) });
});
