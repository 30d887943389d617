// Cortex's processes outside any pod, against an API server that has no node, with only the rights of their Roles.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { eventually } from '../harness/eventually.ts';
import { needsLocalNode, onLocalNode, startApiOnlyCluster, type ApiOnlyCluster } from '../harness/index.ts';
import { repository } from '../harness/paths.ts';
import { applyManifests, type InstallOptions } from './kustomize.ts';
import type { Namespace } from './namespace.ts';
import { startRelay, type Relay } from './relay.ts';

/** One for the whole file, which is left out where there is no local node. */
export function apiOnlyCluster(options?: Parameters<typeof startApiOnlyCluster>[0]): () => ApiOnlyCluster {
  let cluster: ApiOnlyCluster;
  beforeEach(needsLocalNode);
  beforeAll(async () => {
    if (onLocalNode) cluster = await startApiOnlyCluster(options);
  });
  afterAll(() => cluster?.stop());
  return () => cluster;
}

export function startProcess(args: string[], env: Record<string, string> = {}) {
  const child = spawn(process.execPath, args, { cwd: repository, env: { ...process.env, ...env } });
  const exited = once(child, 'close');
  const lines: string[] = [];
  for (const input of [child.stdout, child.stderr]) createInterface(input).on('line', (line) => lines.push(line));

  async function stop(signal: NodeJS.Signals = 'SIGTERM') {
    child.kill(signal);
    return (await exited)[0] as number | null;
  }

  const says = (words: string) =>
    eventually(`"${words}" from ${args.join(' ')}`, async () => {
      const line = lines.find((one) => one.includes(words));
      if (!line) throw new Error(lines.join('\n'));
      return line;
    });

  return { child, lines, says, stop, [Symbol.asyncDispose]: () => stop('SIGKILL').then(() => {}) };
}

export const startCortex = (args: string[], env: Record<string, string>) =>
  startProcess([join(repository, 'cli/main.ts'), ...args], env);

export async function relayAs(account: string, namespace: Namespace, cluster: ApiOnlyCluster): Promise<Relay> {
  return startRelay(cluster.kubeconfig, (await namespace.kubectl('create', 'token', account)).trim());
}

export async function startOperator(namespace: Namespace, { kubeconfig }: Relay) {
  const process = startCortex(['operator', `--namespace=${namespace.name}`, '--port=0'], { KUBECONFIG: kubeconfig });
  const { port, identity } = JSON.parse(await process.says('Standing by'));
  const url = `http://127.0.0.1:${port}`;

  /** The sum of the series that start so. */
  async function metric(prefix: string): Promise<number> {
    const series = (await (await fetch(`${url}/metrics`)).text()).split('\n').filter((line) => line.startsWith(prefix));
    return series.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  }

  /** Resolves when it has reconciled everything, and has then had nothing to do for a while. */
  async function settle(): Promise<void> {
    await process.says('Reconciling');
    for (let before = -1; ; await new Promise((resolve) => setTimeout(resolve, 600))) {
      const runs = await metric('cortex_reconcile_duration_seconds_count');
      if (runs === before && (await metric('cortex_operator_queue_depth')) === 0) return;
      before = runs;
    }
  }

  return { ...process, url, identity, metric, settle };
}

export type OutsideInstall = Awaited<ReturnType<typeof installOutside>>;

/** The manifests in a namespace of their own, and an operator for it. */
export async function installOutside(cluster: ApiOnlyCluster, options: InstallOptions) {
  const namespace = await applyManifests({ ...options, cluster });
  const relay = await relayAs('cortex-operator', namespace, cluster);
  const installed = {
    ...namespace,
    relay,
    operator: await startOperator(namespace, relay),
    /** Applies objects, and waits until the operator has nothing more to do. */
    async settle(...objects: object[]) {
      await namespace.apply(objects);
      await installed.operator.settle();
    },
    async [Symbol.asyncDispose]() {
      await installed.operator.stop('SIGKILL');
      await relay[Symbol.asyncDispose]();
    },
  };
  return installed;
}
