// The settings proxy and caBundle, in the shapes that the end-to-end test does not take.
import { getCACertificates } from 'node:tls';
import { expect, test } from 'vitest';
import { mcpServer } from '../../crds/mcp-server.ts';
import { withPublicRoots } from '../../net/certificates.ts';
import type { Loose } from '../../testing/clients.ts';
import { privateCa } from '../../testing/servers/proxy.ts';
import { TYPES } from '../cluster/kinds.ts';
import { References } from '../cluster/references.ts';
import { serverPolicy } from '../render/network-policy.ts';
import { serverPod } from '../render/server/pod.ts';
import { gatewayOutbound, outboundFault, readOutbound } from './outbound.ts';
import { parseSettings, settingsSchema } from './settings.ts';

const url = 'http://192.0.2.1:3128';

function rendered(given: object, spec: object = {}): Loose {
  const settings = settingsSchema.parse(given);
  const resource = { apiVersion: TYPES.McpServer.apiVersion, kind: 'McpServer', metadata: { name: 's' } };
  const server = mcpServer.parse({ ...resource, spec: { command: ['npx', 's'], ...spec } });
  const pod: Loose = serverPod(server, { settings, image: 'cortex', key: 'key' });
  return { pod: pod.value, egress: (serverPolicy(server, settings).spec as Loose).egress };
}

function read(given: object, bundle = '') {
  const ca = { metadata: { name: 'ca' }, data: { 'ca.crt': bundle } };
  const reader = new References({ children: { Secret: new Map(), ConfigMap: new Map([['ca', ca]]) } }).reader('');
  const settings = settingsSchema.parse(given);
  const values = readOutbound(settings, reader);
  return { gateway: gatewayOutbound(settings, values), fault: outboundFault(values)?.message };
}

test.each([{ internet: false }, { to: [{ ports: [{ port: 5432 }] }] }])(
  'a proxy changes nothing for egress %j',
  (egress) => {
    expect(rendered({ proxy: { url, secretName: 'login' } }, { egress })).toEqual(rendered({}, { egress }));
  },
);

test.each([
  [{ url }, { ipBlock: { cidr: '192.0.2.1/32' } }, 3128],
  [{ url: 'https://[2001:db8::1]' }, { ipBlock: { cidr: '2001:db8::1/128' } }, 443],
  [
    { url: 'http://squid.out.svc:81' },
    { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'out' } } },
    81,
  ],
])('the proxy %j is opened on its own port alone', (proxy, peer, port) => {
  expect(rendered({ proxy }).egress).toEqual([
    ...rendered({}).egress,
    { to: [peer], ports: [{ port, protocol: 'TCP' }] },
  ]);
});

test('a proxy with a host name needs rules of its own', () => {
  const [named, egress] = ['http://proxy.corp.test:3128', [{ to: [{ ipBlock: { cidr: '192.0.2.0/24' } }] }]];
  expect(parseSettings({ proxy: `url: ${named}` })).toMatchObject({ message: expect.stringMatching(/^proxy.egress/) });
  expect(rendered({ proxy: { url: named, egress } }).egress).toEqual([...rendered({}).egress, ...egress]);
});

test('a login in the url is refused, and not repeated', () => {
  const { message }: Loose = parseSettings({ proxy: 'url: http://me:hunter2@192.0.2.1' });
  expect(message).toContain('secretName');
  expect(message).not.toContain('hunter2');
});

test("a spec's own variable is the only one of its name, in either case", () => {
  const own = { name: 'NO_PROXY', value: '*' };
  const { env } = rendered({ proxy: { url } }, { env: [own] }).pod.spec.containers[0];
  expect(env.filter(({ name }: Loose) => /no_proxy/i.test(name))).toEqual([own]);
  expect(env).toContainEqual({ name: 'https_proxy', value: url });
});

test('a bundle adds its certificates to the public roots, and a key in it goes nowhere', () => {
  const [{ ca, key }, roots] = [privateCa(), getCACertificates('bundled')];
  expect(read({ caBundle: { configMapName: 'ca' } }, [key, ...roots, ca].join('\n')).gateway).toEqual({ ca });
  expect(withPublicRoots(ca).split('BEGIN CERTIFICATE')).toHaveLength(roots.length + 2);
});

test.each(['', '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----'])(
  'the bundle %j is a fault',
  (bundle) => {
    expect(read({ caBundle: { configMapName: 'ca' } }, bundle).fault).toContain('must hold certificates in PEM');
  },
);

test('the gateway does not go round a proxy whose login is missing', () => {
  const { gateway, fault } = read({ proxy: { url, secretName: 'login' } });
  expect([gateway?.proxies?.https, fault]).toEqual([url, 'Secret "login" does not exist']);
});
