// The least that can write to the API server: kept connections, and JSON.
import { Pool } from 'undici';
import { loadCredentials } from '../../kube/credentials.ts';
import type { Manifest } from '../../kube/objects.ts';
import { TYPES } from '../../operator/cluster/kinds.ts';

export interface BareClient extends AsyncDisposable {
  /** Applies it server-side, and rejects unless that made a new object. */
  create<T extends Manifest>(object: Manifest): Promise<T>;
}

export async function bareClient(kubeconfig: string, namespace: string): Promise<BareClient> {
  const credentials = await loadCredentials(kubeconfig);
  const pool = new Pool(credentials.server, { connect: credentials.tls, allowH2: false });
  const headers = { ...(await credentials.headers()), 'content-type': 'application/apply-patch+yaml' };
  return {
    async create<T>(object: Manifest) {
      const { apiVersion, plural } = TYPES[object.kind as keyof typeof TYPES];
      const group = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}`;
      const path = `${group}/namespaces/${namespace}/${plural}/${object.metadata.name}?fieldManager=bench`;
      const { statusCode, body } = await pool.request({ path, method: 'PATCH', headers, body: JSON.stringify(object) });
      if (statusCode !== 201) throw new Error(`${path} was answered with ${statusCode}: ${await body.text()}`);
      return (await body.json()) as T;
    },
    [Symbol.asyncDispose]: () => pool.close(),
  };
}
