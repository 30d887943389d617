import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { EXT_MCP, field, grpcClient, mcpRequest } from './testing/wire.ts';

/** Runs the bundle, to show that the bundle finds the .proto files. */
function guardrailsOn(guardrails: object) {
  const command = [`${import.meta.dirname}/../dist/cortex.js`, 'guardrails', '--port=0', '-f', '-'];
  const child = spawn(process.execPath, command, { env: {} });
  onTestFinished(() => void child.kill('SIGKILL'));
  const spec = { image: 'browser:1', port: 3000, guardrails };
  child.stdin.end(
    JSON.stringify({ apiVersion: 'cortex.dev/v1alpha1', kind: 'McpServer', metadata: { name: 'web' }, spec }),
  );
  return { child, exited: once(child, 'exit') };
}

test('the sidecar runs on files with no cluster, and exits on SIGTERM with a client connected', async () => {
  const { child, exited } = guardrailsOn({ rewriteLoopback: 'caller' });
  const [line] = await once(createInterface(child.stdout), 'line');
  const { host, port } = JSON.parse(line);
  expect(host).toBe('127.0.0.1');
  const client = grpcClient(port);
  onTestFinished(client.close);

  const params = (to: string) => JSON.stringify({ name: 'open', arguments: { url: `http://${to}:3000` } });
  const { body } = await client.call(`${EXT_MCP}/CheckRequest`, mcpRequest('web', params('localhost')));
  expect(body).toEqual(field(2, params('host.docker.internal')));

  child.kill('SIGTERM');
  expect(await exited).toEqual([0, null]);
});

test.for([
  [{ deny: [{ when: 'tool ==' }] }, /deny\[0\]\.when/],
  [{ denny: [] }, /denny/],
] as const)('it does not start on %j, and names the field', async ([guardrails, complaint]) => {
  const { child, exited } = guardrailsOn(guardrails);
  expect(await text(child.stderr)).toMatch(complaint);
  expect(await exited).toEqual([1, null]);
});
