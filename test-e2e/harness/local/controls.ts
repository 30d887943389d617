// What a test can do only on the local node.
import { writeFile } from 'node:fs/promises';
import type { TestContext } from 'vitest';
import { output } from '../command.ts';
import { published } from '../environment.ts';
import { get, type Stored } from '../kubectl.ts';
import {
  API_PORT,
  CONTROL_PORT,
  DNS_ADDRESS,
  NODE_ADDRESS,
  NODE_LOCAL_DNS_ADDRESS,
  POD_RANGE,
  PUBLIC_ADDRESS,
  PUBLIC_NAMES,
  SERVICE_RANGE,
} from './network.ts';

export const onLocalNode = published('E2E_PROVIDER') === 'local';

/** As a NetworkPolicy sees them. Absent on kind, where DNS is a pod and Docker picks the node's address. */
export const addresses = onLocalNode
  ? {
      apiServer: NODE_ADDRESS,
      apiServerPort: API_PORT,
      dns: DNS_ADDRESS,
      nodeLocalDns: NODE_LOCAL_DNS_ADDRESS,
      /** A test that listens here is, to a pod, a server on a private network. */
      node: NODE_ADDRESS,
      /** A test that listens here is, to a pod, a server on the internet. */
      public: PUBLIC_ADDRESS,
      podRange: POD_RANGE,
      serviceRange: SERVICE_RANGE,
    }
  : undefined;

export function needsLocalNode(context: TestContext): void {
  context.skip(!onLocalNode, 'left out: it needs the local node');
}

export function assertLocalNode(what: string): void {
  if (!onLocalNode) throw new Error(`${what} needs the local node: begin the test with needsLocalNode(context)`);
}

/** Makes the cluster's DNS know these names, and no other outside the cluster, within a second. */
export async function publishNames(names: Record<string, string>): Promise<void> {
  assertLocalNode('Publishing names');
  await writeFile(
    PUBLIC_NAMES,
    Object.entries(names)
      .map(([name, address]) => `${address} ${name}\n`)
      .join(''),
  );
}

export async function restartApiServer({ downForMs = 0 } = {}): Promise<void> {
  assertLocalNode('Restarting the API server');
  const response = await fetch(`http://127.0.0.1:${CONTROL_PORT}`, { method: 'POST', body: String(downForMs) });
  if (!response.ok) throw new Error(await response.text());
}

/** `kill -9` of a container's first process. With no container named, that of the pod's first one. */
export async function killContainer(pod: string, namespace: string, container?: string): Promise<void> {
  assertLocalNode('Killing a container');
  const { spec, status } = await get('pod', pod, namespace);
  const name = container ?? spec.containers[0].name;
  const statuses: Stored[] = [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])];
  const running = statuses.find((candidate) => candidate.name === name && candidate.state.running);
  if (!running) throw new Error(`Pod ${namespace}/${pod} has no running container "${name}"`);
  const id = running.containerID.replace('containerd://', '');
  await output('ctr', ['--namespace=k8s.io', 'tasks', 'kill', '--signal=SIGKILL', id]);
}
