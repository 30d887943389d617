import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { originOf } from '../../net/addresses.ts';
import { published } from './environment.ts';
import { get } from './kubectl.ts';

export type Target = `pod/${string}` | `service/${string}`;

export interface Endpoint extends Disposable {
  host: string;
  port: number;
  url: string;
  close(): void;
}

function endpoint(host: string, port: number, close: () => void): Endpoint {
  return { host, port, url: originOf(host, port), close, [Symbol.dispose]: close };
}

/** Enters one pod by its loopback, so it also reaches a port that listens nowhere else. */
export async function portForward(target: Target, port: number, namespace: string): Promise<Endpoint> {
  const cluster = [`--kubeconfig=${published('E2E_KUBECONFIG')}`, `--namespace=${namespace}`];
  const child = spawn('kubectl', ['port-forward', ...cluster, '--address=127.0.0.1', target, `:${port}`]);
  let complaint = '';
  child.stderr.on('data', (chunk) => (complaint += chunk));
  return new Promise((resolve, reject) => {
    child.on('error', reject);
    child.on('close', () => reject(new Error(`Cannot forward to ${namespace}/${target}:${port}: ${complaint}`)));
    createInterface(child.stdout).once('line', (line) => {
      resolve(endpoint('127.0.0.1', Number(/:(\d+) ->/.exec(line)?.[1]), () => child.kill()));
    });
  });
}

/** The local node is dialled directly, because a port-forward ends with its pod or with the API server. */
export async function reach(target: Target, port: number, namespace: string): Promise<Endpoint> {
  if (published('E2E_PROVIDER') !== 'local') return portForward(target, port, namespace);
  const [kind, name] = target.split('/');
  const { spec, status } = await get(kind!, name!, namespace);
  const host = kind === 'pod' ? status.podIP : spec.clusterIP;
  if (!host || host === 'None') throw new Error(`${namespace}/${target} has no address`);
  return endpoint(host, port, () => {});
}
