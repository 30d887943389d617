// The API server in which the route tables are kept.
import { execFile, execFileSync } from 'node:child_process';
import { promisify } from 'node:util';
import { sealedRecordDefinition } from '../../crds/sealed-record.ts';
import { startControlPlane } from '../../test-e2e/harness/local/control-plane.ts';
import { NODE_ADDRESS } from '../../test-e2e/harness/local/network.ts';

/** Every process that starts afterwards finds it through KUBECONFIG. */
export async function startCluster(): Promise<void> {
  // The first process of a PID namespace ignores the signals that it does not handle.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  execFileSync('ip', ['address', 'add', `${NODE_ADDRESS}/32`, 'dev', 'lo']);
  process.env.KUBECONFIG = (await startControlPlane({ logs: '/run', controllerManager: false })).kubeconfig;
  await apply(sealedRecordDefinition);
}

export async function apply(...items: object[]): Promise<void> {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  const applied = promisify(execFile)('kubectl', ['apply', '--server-side', '--validate=false', '-f', '-']);
  applied.child.stdin?.end(input);
  await applied;
}
