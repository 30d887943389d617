import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { agentWorkspace } from '../../crds/agent-workspace.ts';
import { mcpServer } from '../../crds/mcp-server.ts';
import { isPrivate, isReserved, within } from '../../net/addresses.ts';
import { settingsSchema } from '../install/settings.ts';
import { dnsPolicy, egressProxyPolicy, gatewayPolicy, serverPolicy, workspacePolicy } from './network-policy.ts';
import { workspaceService } from './service.ts';

const settings = settingsSchema.parse({});
const resource = (kind: string, spec: object) => ({
  apiVersion: 'cortex.dev/v1alpha1',
  kind,
  metadata: { name: 'one' },
  spec,
});
const server = (spec: object = {}) => mcpServer.parse(resource('McpServer', { command: ['run'], ...spec }));
const workspace = (spec: object = {}) => agentWorkspace.parse(resource('AgentWorkspace', { agent: 'codex', ...spec }));
const specOf = (child: object) => JSON.parse(JSON.stringify(child)).spec;

/** Whether a policy opens every port of an address, by its `cidr` fields alone. */
function opens(policy: object) {
  const peers = specOf(policy).egress.flatMap(({ to, ports }) => (ports ? [] : to));
  return within(peers.flatMap(({ ipBlock }) => ipBlock?.cidr ?? []));
}

const seeded = { seed: 21, numRuns: 2000 };

test.for([
  ['a server', serverPolicy(server(), settings)],
  ['a workspace', workspacePolicy(workspace(), settings)],
  ['the gateway', gatewayPolicy(settings, [])],
  ['the egress proxy', egressProxyPolicy(settings)],
] as const)('%s reaches the public addresses and no others, with no except', async ([, policy]) => {
  expect(JSON.stringify(policy)).not.toContain('except');
  const isOpen = opens(policy);
  const closed = ['169.254.169.254', '168.63.129.16', '100.100.100.200', 'fd00:ec2::254', '2002:a00:1::', '2001::1'];
  const open = ['168.63.129.15', '168.63.129.17', '223.255.255.255', '2001:db8::1', '2606:4700::1'];
  expect([...closed, ...open].filter(isOpen)).toEqual(open);
  await fc.assert(
    fc.asyncProperty(fc.ipV4(), async (ip) => isOpen(ip) === !(isPrivate(ip) || isReserved(ip))),
    seeded,
  );
});

test('an except in a spec or a setting becomes the ranges that are left', async () => {
  const to = [{ ipBlock: { cidr: '10.0.0.0/8', except: ['10.96.0.0/12', '10.200.3.4/32'] } }];
  const own = settingsSchema.parse({ dns: to, traefik: to, gatewayEgress: [{ to }] });
  const policy = serverPolicy(server({ egress: { to: [{ to }] } }), own);
  expect(JSON.stringify([policy, gatewayPolicy(own, []), dnsPolicy(own, [], [])])).not.toContain('except');
  const [isOpen, isExcepted] = [opens(policy), within(to[0].ipBlock.except)];
  expect(['10.200.3.4', '10.200.3.5', '11.0.0.0'].filter(isOpen)).toEqual(['10.200.3.5']);
  const inRange = fc.ipV4().map((ip) => ip.replace(/^\d+/, '10'));
  await fc.assert(
    fc.asyncProperty(inRange, async (ip) => isOpen(ip) !== isExcepted(ip)),
    seeded,
  );
});

const addedBy = (ipBlock: object) => {
  const rulesFor = (to: object[]) => specOf(serverPolicy(server({ egress: { to } }), settings)).egress;
  return rulesFor([{ to: [{ ipBlock }] }]).slice(rulesFor([]).length);
};

test('a block whose exceptions cover it opens nothing', () => {
  expect(addedBy({ cidr: '10.0.0.0/8', except: ['10.0.0.0/9', '10.128.0.0/9'] })).toEqual([]);
});

test.for(['nowhere', '11.0.0.0/9', 'fd00::/8'])('the exception %s is left for the API server to refuse', (one) => {
  const ipBlock = { cidr: '10.0.0.0/8', except: [one] };
  expect(addedBy(ipBlock)).toEqual([{ to: [{ ipBlock }] }]);
});

test("an instance names its caller by the selector of the caller's Service", () => {
  const instance = { ...server({ isolation: 'pod', guardrails: { rewriteLoopback: 'caller' } }), workspace: 'one' };
  const { selector } = specOf(workspaceService(workspace({ ports: [{ port: 5173 }] })));
  expect(specOf(serverPolicy(instance, settings)).egress).toContainEqual({
    to: [{ podSelector: { matchLabels: selector } }],
  });
});

test('the gateway reaches an issuer that has an IPv6 address', () => {
  const own = settingsSchema.parse({ oidc: { issuer: 'https://[fd00::1]:8443' } });
  expect(specOf(gatewayPolicy(own, [])).egress).toContainEqual({
    to: [{ ipBlock: { cidr: 'fd00::1/128' } }],
    ports: [{ port: 8443, protocol: 'TCP' }],
  });
});
