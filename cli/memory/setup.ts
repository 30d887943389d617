// `cortex memory setup`: makes MongoDB's Secret, replica set and user in a cluster.
import { randomBytes } from 'node:crypto';
import { KubeClient } from '../../kube/client.ts';
import { hasStatus } from '../../kube/objects.ts';
import { ensureReplicaSet } from '../../memory/mongodb/replica-set.ts';
import { createLogger } from '../../telemetry/log.ts';

/** The name of MongoDB's Secret, StatefulSet and Service. */
const NAME = 'memory-mongodb';
const SECRETS = { apiVersion: 'v1', plural: 'secrets' };

/** The Secret has no owner and is in no manifest, so that it outlives an uninstall as the volumes do. */
async function ensureSecret(kube: KubeClient): Promise<{ key: string; password: string }> {
  type Secret = { data?: Record<string, string> };
  if (!(await kube.get<Secret>(SECRETS, NAME))) {
    const stringData = { key: randomBytes(48).toString('hex'), password: randomBytes(24).toString('hex') };
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: NAME }, stringData };
    await kube.create(SECRETS, secret).catch((error: unknown) => {
      if (!hasStatus(error, 409)) throw error;
    });
  }
  const { data = {} } = (await kube.get<Secret>(SECRETS, NAME)) ?? {};
  const read = (key: string): string => {
    if (!data[key]) throw new Error(`Secret "${NAME}" has no key "${key}"`);
    return Buffer.from(data[key], 'base64').toString();
  };
  // mongod ignores white space in a key file.
  return { key: read('key').replace(/\s/g, ''), password: read('password') };
}

export async function runSetup(options: { members: number; clusterDomain: string }): Promise<void> {
  const log = createLogger('memory-setup');
  const kube = new KubeClient({});
  const { key, password } = await ensureSecret(kube).finally(() => kube.close());
  // The full name is in a pod's own hosts file, so a member knows itself before DNS has its new address.
  const domain = `${NAME}.${kube.namespace}.svc.${options.clusterDomain}`;
  const members = Array.from({ length: options.members }, (_, index) => `${NAME}-${index}.${domain}:27017`);
  await ensureReplicaSet(
    { members, key, user: { name: 'memory', password, database: 'cortex_memory' } },
    { patienceMs: 600_000, waiting: (reason) => log.info({ reason }, 'waiting for MongoDB') },
  );
  log.info({ members }, 'MongoDB is ready');
}
