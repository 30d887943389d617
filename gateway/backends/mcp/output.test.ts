// What the gateway learns of a pod's output, from a real adapter on the port that it has in a pod.
import { expect, onTestFinished, test } from 'vitest';
import { route } from '../../../guardrails-sidecar/testing/tables.ts';
import { ADAPTER_PORT } from '../../../routes/table.ts';
import { REPOSITORY, startAdapter } from '../../../testing/cortex.ts';
import { Network } from './endpoints.ts';

test("an adapter gives its server's last lines to the gateway, and to nobody without its token", async () => {
  const command = [process.execPath, `${REPOSITORY}/testing/servers/shop.ts`];
  const adapter = await startAdapter(command, ['--port', String(ADAPTER_PORT)], { CORTEX_TOKEN: 'the-token' });
  onTestFinished(adapter[Symbol.asyncDispose]);
  const network = Object.assign(new Network(undefined), { endpointsOf: () => ({ ready: [], all: ['127.0.0.1'] }) });
  const target = { kind: 'pods', service: 'mcp-s', port: ADAPTER_PORT };
  const outputWith = (token) =>
    network.outputOf({ ...route('s'), target, headers: { authorization: `Bearer ${token}` } });
  await expect.poll(() => outputWith('the-token')).toContain('Connected to the orders database');
  expect(await outputWith('another')).toEqual([]);
});
