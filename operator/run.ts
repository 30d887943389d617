// The operator's process: it serves probes, competes for the lease, and runs a controller while it leads.
import { randomBytes } from 'node:crypto';
import type { AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import { backoffMs, pause } from '../net/backoff.ts';
import { KubeClient } from '../kube/client.ts';
import { Election } from '../kube/lease.ts';
import { asError } from '../kube/objects.ts';
import manifest from '../package.json' with { type: 'json' };
import type { Logger } from '../telemetry/log.ts';
import { serveProbes } from '../telemetry/probes.ts';
import type { Images } from './install/configuration.ts';
import { Controller } from './controller.ts';
import { TYPES, type Pod } from './cluster/kinds.ts';
import { observeLeadership, writes } from './metrics.ts';
import { OPERATOR_NAME } from './render/pod.ts';

const RELEASED_IMAGE = `cortex:${manifest.version}`;
/** When leadership ends, requests that are still running after this long are aborted. */
const FINISH_MS = 5000;

export interface OperatorOptions {
  namespace?: string;
  image?: string;
  host: string;
  port: number;
}

/** The operator reads its image from its own pod, so that an upgrade only has to change the manifests' image. */
async function ownImage(client: KubeClient, log: Logger, signal: AbortSignal): Promise<string> {
  const name = process.env.POD_NAME;
  for (let failures = 0; name && !signal.aborted; failures++) {
    try {
      const containers = (await client.get<Pod>(TYPES.Pod, name, signal))?.spec.containers;
      return containers?.find((container) => container.name === 'operator')?.image ?? RELEASED_IMAGE;
    } catch (error) {
      log.warn(`Its own pod cannot be read: ${asError(error).message}`);
      await pause(backoffMs(failures, 3000), signal);
    }
  }
  return RELEASED_IMAGE;
}

/** Returns a function that ends the leadership. */
function beginLeadership(election: Election, namespace: string, log: Logger, images: Images): () => Promise<void> {
  const beforeWrite = (): void => {
    if (!election.leading) throw new Error('This operator has lost its lease');
    writes.add(1);
  };
  const client = new KubeClient({ namespace, beforeWrite });
  const controller = new Controller(client, log, images);
  log.info('Leading');
  void controller.start();
  return async () => {
    const cut = setTimeout(() => client.close(), election.leading ? FINISH_MS : 0);
    await controller.stop();
    clearTimeout(cut);
    client.close();
    log.info('No longer leading');
  };
}

/** Resolves, once the probes listen, to a function that shuts the operator down. */
export async function startOperator(options: OperatorOptions, log: Logger): Promise<() => Promise<void>> {
  const client = new KubeClient({ namespace: options.namespace });
  // The pod's name is the identity, so that a restarted container takes over its dead predecessor's lease at once.
  const identity = process.env.POD_NAME ?? `${hostname()}_${randomBytes(4).toString('hex')}`;
  const onError = (error: Error): void => log.warn(`The lease cannot be read or written: ${error.message}`);
  const election = new Election(client, { name: OPERATOR_NAME, identity, onError });
  observeLeadership(() => election.leading);
  const probes = await serveProbes({ host: options.host, port: options.port }, () => election.joined);
  log.info({ namespace: client.namespace, identity, port: (probes.address() as AddressInfo).port }, 'Standing by');

  const stopping = new AbortController();
  const lead = (own: string) => () => beginLeadership(election, client.namespace, log, { given: options.image, own });
  const running = ownImage(client, log, stopping.signal).then((own) => election.run(lead(own), stopping.signal));
  return async () => {
    stopping.abort();
    await running;
    client.close();
    probes.close();
  };
}
