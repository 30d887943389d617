// A workspace whose people log in has no token, and its lack of one admits nobody.
import { createHmac } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentWorkspace } from '../../crds/agent-workspace.ts';
import { compileWorkspace, sharingAToken } from '../../routes/compile.ts';
import { secret, startDev, tokenOf, workspace } from '../../testing/cortex.ts';
import { post, rpc } from '../../testing/wire.ts';

const oidc = { groups: ['platform'] };
const loggingIn = (name: string, spec: object = {}) => workspace(name, { oidc, ...spec })[0]!;

test('under cortex dev, only a pod or the spec gives a token to a workspace that has oidc', async () => {
  await using dev = await startDev([
    loggingIn('people'),
    loggingIn('more-people'),
    loggingIn('with-pod', { agent: 'claude' }),
    loggingIn('brought', { tokenFrom: { secretKeyRef: { name: 'own', key: 'token' } } }),
    secret('own', { token: tokenOf('brought') }),
  ]);
  const key = await readFile(join(tmpdir(), 'cortex-test-state/cortex/dev-key'), 'utf8');
  const made = (name: string) => `cortex_${createHmac('sha256', key).update(`token:${name}`).digest('base64url')}`;
  const statusWith = async (token?: string) =>
    (await post(`${dev.origin}/sse`, rpc('tools/list'), { authorization: token && `Bearer ${token}` })).status;

  for (const token of [made('people'), undefined, 'none:people']) expect(await statusWith(token)).toBe(401);
  for (const token of [made('with-pod'), tokenOf('brought')]) expect(await statusWith(token)).toBe(200);
  for (const name of ['people', 'more-people']) {
    const [, config] = await dev.says(new RegExp(`workspace ${name}, which admits nobody .*\n(.*)`));
    expect(JSON.parse(config!).mcpServers.cortex).toEqual({ type: 'http', url: dev.url });
  }
});

test('its route has a tokenHash of its own that no token has, since a gateway of 0.1.0 admits everyone without one', () => {
  const routes = ['a', 'b'].flatMap((name) => {
    const route = compileWorkspace(agentWorkspace.parse(loggingIn(name)), { token: undefined });
    return route.ok ? [route.value] : [];
  });
  expect(routes.map(({ tokenHash }) => tokenHash)).toEqual(['none:a', 'none:b']);
  expect(sharingAToken(routes)).toEqual([]);
});
