import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, request } from 'undici';
import { bracketed } from '../../../net/addresses.ts';
import { freePort } from '../../../testing/port.ts';
import { eventually } from '../eventually.ts';
import { writeCredentials } from './credentials.ts';
import { Daemon } from './daemon.ts';
import { NODE_ADDRESS, SERVICE_RANGE } from './network.ts';

export interface ControlPlane {
  kubeconfig: string;
  /** Kills the API server, and resolves when a new one is ready on the same data and address. */
  restartApiServer(options?: { downForMs?: number }): Promise<void>;
  stop(): Promise<void>;
}

export interface ControlPlaneOptions {
  logs: string;
  controllerManager: boolean;
  port?: number;
}

async function awaitReady(server: string, { certificate, token }: { certificate: string; token: string }) {
  const dispatcher = new Agent({ connect: { ca: await readFile(certificate) } });
  await eventually('the API server', async () => {
    const headers = { authorization: `Bearer ${token}` };
    const { statusCode, body } = await request(`${server}/readyz`, { dispatcher, headers });
    const checks = await body.text();
    if (statusCode !== 200) throw new Error(checks);
  }).finally(() => dispatcher.close());
}

export async function startControlPlane(options: ControlPlaneOptions): Promise<ControlPlane> {
  // /run is the namespace's own tmpfs, where etcd's fsync costs nothing.
  const folder = await mkdtemp('/run/control-plane-');
  const [port, etcdPort, peerPort] = await Promise.all([options.port ?? freePort(), freePort(), freePort()]);
  const [server, etcdUrl] = [`https://${bracketed(NODE_ADDRESS)}:${port}`, `http://127.0.0.1:${etcdPort}`];
  const credentials = await writeCredentials(folder, server);
  const { key, certificate, tokens, kubeconfig } = credentials;

  const etcdFlags = {
    'data-dir': join(folder, 'etcd'),
    'listen-client-urls': etcdUrl,
    'advertise-client-urls': etcdUrl,
    'listen-peer-urls': `http://127.0.0.1:${peerPort}`,
    // A lone member still waits out an election before it serves.
    'heartbeat-interval': 20,
    'election-timeout': 100,
  };
  const apiFlags = {
    'etcd-servers': etcdUrl,
    'bind-address': NODE_ADDRESS,
    'advertise-address': NODE_ADDRESS,
    'secure-port': port,
    'tls-cert-file': certificate,
    'tls-private-key-file': key,
    'token-auth-file': tokens,
    'authorization-mode': 'RBAC',
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': certificate,
    'service-account-signing-key-file': key,
    'service-cluster-ip-range': SERVICE_RANGE,
    'kubelet-preferred-address-types': 'InternalIP',
    // As on OpenShift, where setting an owner reference takes more rights.
    'enable-admission-plugins': 'OwnerReferencesPermissionEnforcement',
    // As on kind, so that it is Pod Security that refuses a privileged pod.
    'allow-privileged': true,
  };
  const controllerFlags = {
    kubeconfig,
    'leader-elect': false,
    'secure-port': 0,
    'root-ca-file': certificate,
    'service-account-private-key-file': key,
    'kube-api-qps': 200,
    'kube-api-burst': 400,
  };

  const etcd = new Daemon('etcd', etcdFlags, options.logs);
  const api = new Daemon('kube-apiserver', apiFlags, options.logs);
  await awaitReady(server, credentials);
  const controllers = options.controllerManager
    ? new Daemon('kube-controller-manager', controllerFlags, options.logs)
    : undefined;

  return {
    kubeconfig,
    async restartApiServer({ downForMs = 0 } = {}) {
      await api.kill();
      await sleep(downForMs);
      api.start();
      await awaitReady(server, credentials);
    },
    async stop() {
      for (const daemon of [controllers, api, etcd]) await daemon?.kill();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
