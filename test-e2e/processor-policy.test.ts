// The gateway's NetworkPolicy follows the processors that servers name, against a real API server.
import { expect, test } from 'vitest';
import { server } from './install/index.ts';
import { apiOnlyCluster, installOutside } from './install/outside.ts';

const cluster = apiOnlyCluster();

test('the gateway loses access to a processor when its server is deleted, even a server with no route', async () => {
  await using cortex = await installOutside(cluster(), {});
  const guardrails = { processors: [{ address: '10.7.0.1:9001' }] };
  await cortex.settle(server('files', { command: ['node'], suspend: true, guardrails }));
  const policy = async () => JSON.stringify((await cortex.get('networkpolicy', 'agentgateway')).spec);
  await expect.poll(policy).toContain('10.7.0.1');

  await cortex.kubectl('delete', 'mcpserver', 'files');
  await expect.poll(policy).not.toContain('10.7.0.1');
});
