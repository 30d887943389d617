// Finds the API server's address and our credentials, in the pod's service account or in a kubeconfig.
import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import type { ConnectionOptions } from 'node:tls';
import { bracketed } from '../net/addresses.ts';
import type { Proxies } from '../net/proxies.ts';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
/** The kubelet replaces the token well before it expires. */
const TOKEN_REREAD_MS = 60_000;

export interface Credentials {
  server: string;
  tls: Pick<ConnectionOptions, 'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'>;
  /** Absent, the environment names them, as it does for kubectl. */
  proxies?: Proxies;
  /** The headers that authenticate a request. They change as tokens expire. */
  headers(): Promise<Record<string, string>>;
}

const inPod = (): boolean => !process.env.KUBECONFIG && existsSync(`${SERVICE_ACCOUNT}/token`);

export function ownNamespace(): string | undefined {
  return inPod() ? readFileSync(`${SERVICE_ACCOUNT}/namespace`, 'utf8').trim() : undefined;
}

function fromServiceAccount(): Credentials {
  const { KUBERNETES_SERVICE_HOST: host = '', KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  let [token, readAt] = ['', -Infinity];
  return {
    server: `https://${bracketed(host)}:${port}`,
    tls: { ca: readFileSync(`${SERVICE_ACCOUNT}/ca.crt`) },
    proxies: { noProxy: [] },
    async headers() {
      if (performance.now() - readAt > TOKEN_REREAD_MS) {
        [token, readAt] = [readFileSync(`${SERVICE_ACCOUNT}/token`, 'utf8').trim(), performance.now()];
      }
      return { authorization: `Bearer ${token}` };
    },
  };
}

async function fromKubeconfig(path?: string): Promise<Credentials> {
  // Imported only here, because the library loads every generated model and a pod has no use for them.
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const config = new KubeConfig();
  if (path) config.loadFromFile(path);
  else config.loadFromDefault();
  const cluster = config.getCurrentCluster();
  // With no kubeconfig at all, the library makes one up.
  if (!cluster || (cluster.server === 'http://localhost:8080' && !cluster.skipTLSVerify)) {
    throw new Error('No cluster is configured: set KUBECONFIG to a file with a current context, or run in a pod');
  }

  async function current(): Promise<RequestOptions & { headers: Record<string, string> }> {
    const options = { headers: {} };
    await config.applyToHTTPSOptions(options);
    return options;
  }

  const { ca, cert, key, servername, rejectUnauthorized } = await current();
  return {
    server: cluster.server.replace(/\/$/, ''),
    tls: { ca, cert, key, servername, rejectUnauthorized: rejectUnauthorized ?? true },
    proxies: cluster.proxyUrl ? { http: cluster.proxyUrl, https: cluster.proxyUrl, noProxy: [] } : undefined,
    headers: async () => (await current()).headers,
  };
}

export async function loadCredentials(kubeconfig?: string): Promise<Credentials> {
  return !kubeconfig && inPod() ? fromServiceAccount() : fromKubeconfig(kubeconfig);
}
