// On real pods: what status says of pins and of filters that match nothing, and which workspaces get a token.
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { ingress, type Stored } from './harness/index.ts';
import { agentsOf } from './install/agents.ts';
import { connectAs, PUBLIC_HOST, sharedInstall, stdioFixture, tokenOf, toolNames, workspace } from './install/index.ts';

const cortex = sharedInstall();
const { command } = agentsOf(cortex);

async function caveat(kind: string, name: string, wanted: string) {
  return (await cortex.get(kind, name)).status.conditions.find(({ type }: Stored) => type === wanted)?.message;
}

async function statusWith(token?: string) {
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' });
  return (await ingress.fetch(`http://${PUBLIC_HOST}/sse`, { method: 'POST', headers, body })).status;
}

beforeAll(() =>
  cortex.deploy(
    stdioFixture('fx', { tools: { deny: ['fx_count', 'cuont'] } }),
    workspace('laptop'),
    workspace('typo', { servers: [{ name: 'fy' }, { name: 'fx', tools: { allow: ['fx_wait'] } }] }),
  ),
);

test('a prefixed deny holds, and status names what matches nothing until it is mended', async () => {
  await using client = await connectAs(cortex, 'laptop');
  expect(await toolNames(client)).not.toContain('fx_count');
  await expect.poll(() => caveat('mcpserver', 'fx', 'Matched')).toBe('spec.tools.deny[1] "cuont" matches no tool');
  await expect
    .poll(() => caveat('agentworkspace', 'typo', 'Matched'))
    .toMatch(/"fy" matches no McpServer; .* "fx_wait" matches no tool: write it without/);
  expect(await command(['status'])).toContain('McpServer fx: spec.tools.deny[1] "cuont"');

  await cortex.patch('agentworkspace/typo', {
    spec: { servers: [{ name: 'fx', resources: { allow: ['test://*'] } }] },
  });
  await expect.poll(() => caveat('agentworkspace', 'typo', 'Matched')).toBeUndefined();
});

test('a pin of the tools alone keeps them, and cortex status shows all that the whole digest approves', async () => {
  const { toolsDigest } = (await cortex.get('mcpserver', 'fx')).status;
  const pin = async (digest: string) => {
    await cortex.patch('mcpserver/fx', { spec: { tools: { pin: digest } } });
    await cortex.reaches('fx', 'Ready');
    await using client = await connectAs(cortex, 'laptop');
    expect(await toolNames(client)).toContain('fx_wait');
    return client.getInstructions();
  };
  expect(await pin(toolsDigest.split('+')[0])).toBeUndefined();
  expect(await caveat('mcpserver', 'fx', 'Reviewed')).toContain(toolsDigest);

  const review = await command(['status', 'fx']);
  const texts = [
    '| A fixture server for tests.',
    'One line of text',
    'The resource test://static-text',
    'Data for an id',
  ];
  for (const text of [...texts, `Digest: ${toolsDigest}\n`, 'differs in instructions, prompts'])
    expect(review).toContain(text);

  expect(await pin(toolsDigest)).toContain('A fixture server for tests.');
  expect(await caveat('mcpserver', 'fx', 'Reviewed')).toBeUndefined();
});

test('a workspace with only oidc gets no token, and loses the one that it had unless its spec names it', async () => {
  const oidc = { groups: ['platform'] };
  await cortex.deploy(workspace('had'), workspace('keeps'));
  const [had, kept] = [await tokenOf(cortex, 'had'), await tokenOf(cortex, 'keeps')];
  await cortex.patch('agentworkspace/had', { spec: { oidc } });
  await cortex.patch('agentworkspace/keeps', {
    spec: { oidc, tokenFrom: { secretKeyRef: { name: 'ws-keeps', key: 'token' } } },
  });
  await cortex.apply(workspace('people', { oidc }));
  await cortex.reaches('people', 'OidcNotConfigured', 'agentworkspace');

  const setIssuer = (value: string | null) => cortex.patch('configmap/cortex-settings', { data: { oidc: value } });
  onTestFinished(() => setIssuer(null).then(() => {}));
  // No JWT is sent, so the gateway never asks this issuer for its keys.
  await setIssuer(JSON.stringify({ issuer: 'http://127.0.0.1:1', audience: `http://${PUBLIC_HOST}` }));
  for (const name of ['people', 'had', 'keeps']) await cortex.reaches(name, 'Ready', 'agentworkspace');

  for (const name of ['people', 'had']) {
    expect(await cortex.exists(`secret/ws-${name}`)).toBe(false);
    expect((await cortex.get('agentworkspace', name)).status.tokenSecret).toBeUndefined();
  }
  expect([await statusWith(had), await statusWith(), await statusWith(kept)]).toEqual([401, 401, 200]);
  const { mcpServers } = JSON.parse(await command(['connect', 'people']));
  expect(mcpServers.cortex).toEqual({ type: 'http', url: `http://${PUBLIC_HOST}/mcp` });
});
