// Stands in for OpenShift's restricted-v2: a pod gets the namespace's user id, and is refused if it names another.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempDisposable, readFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { output } from '../harness/command.ts';
import { apply, kubectl, type Stored } from '../harness/index.ts';

const NAME = 'assigned-ids.example.com';

async function selfSigned(): Promise<{ key: Buffer; cert: Buffer }> {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'cortex-webhook-'));
  const [key, cert] = [join(folder.path, 'key'), join(folder.path, 'cert')];
  const request = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=webhook'.split(' ');
  await output('openssl', [...request, '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', cert]);
  return { key: await readFile(key), cert: await readFile(cert) };
}

function verdict({ spec }: Stored, id: number): object {
  const contexts = [spec, ...spec.containers, ...(spec.initContainers ?? [])].map((one) => one.securityContext ?? {});
  const other = contexts.flatMap(({ runAsUser = id, fsGroup = id }) => [runAsUser, fsGroup]).find((one) => one !== id);
  if (other !== undefined) return { allowed: false, status: { message: `${other} is not in the namespace's range` } };
  const patch = ['runAsUser', 'fsGroup'].map((field) => ({
    op: 'add',
    path: `/spec/securityContext/${field}`,
    value: id,
  }));
  return { allowed: true, patchType: 'JSONPatch', patch: btoa(JSON.stringify(patch)) };
}

/** Needs the local node, whose API server shares the test's loopback. */
export async function assignIds(namespace: string): Promise<{ id: number } & AsyncDisposable> {
  const [id, tls] = [1_000_000_000 + randomInt(10_000) * 10_000, await selfSigned()];
  const server = createServer(tls, (incoming, outgoing) => {
    void json(incoming).then(({ request, ...head }: Stored) => {
      const response = { uid: request.uid, ...verdict(request.object, id) };
      outgoing.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ ...head, response }));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const webhook = {
    name: NAME,
    clientConfig: { url, caBundle: tls.cert.toString('base64') },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  };
  const head = { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'MutatingWebhookConfiguration' };
  await apply({ ...head, metadata: { name: NAME }, webhooks: [webhook] });
  return {
    id,
    async [Symbol.asyncDispose]() {
      await kubectl(['delete', head.kind, NAME]);
      server.close().closeAllConnections();
    },
  };
}
