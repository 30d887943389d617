import { expect, test } from 'vitest';
import { diagnose } from './diagnosis.ts';
import type { Workload } from './workload.ts';

function afterExit(message: string) {
  const containerStatuses = [{ name: 'server', lastState: { terminated: { exitCode: 1, message } } }];
  const workload = { deployment: { spec: {} }, replicaSets: [], current: [{ status: { containerStatuses } }] };
  return diagnose(workload as unknown as Workload, String);
}

test.for([
  ['Unreachable', 'Unreachable: npx cannot reach its registry: no answer comes from 10.0.0.5:4873'],
  ['ProcessExited', 'ProcessExited: it exited: npm error getaddrinfo ENOTFOUND mirror.example.com'],
  ['ProcessExited', 'ProcessExited: it exited: cause: client error (Connect)\ncause: tcp connect error'],
  ['ProcessExited', "fatal: unable to access 'https://git.example.com/': Could not resolve host: git.example.com"],
])('%s points to egress, beside the words %j', ([reason, words]) => {
  const found = afterExit(words);
  expect(found).toMatchObject({ reason, message: expect.stringMatching(/^check that spec.egress allows/) });
  expect(found?.message).toContain(words.replace(`${reason}: `, ''));
});

test('an exit that is not about the network says nothing of egress', () => {
  const words = 'error: Failed to resolve `--with` requirement';
  expect(afterExit(words)?.message).toBe(`container "server" exited with code 1: ${words}`);
});
