// Starts the egress proxy on the lists in its namespace.
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { WatchCache } from '../kube/cache.ts';
import { KubeClient } from '../kube/client.ts';
import { proxiesIn } from '../net/proxies.ts';
import { hashToken } from '../routes/credentials.ts';
import { decodeHostList, EGRESS, HOST_LIST_LABEL, type HostList } from '../routes/egress.ts';
import type { Logger } from '../telemetry/log.ts';
import { serveProbes, type Answer } from '../telemetry/probes.ts';
import { Access } from './access.ts';
import { Denials } from './denials.ts';
import { dialer } from './dial.ts';
import { EgressProxy } from './proxy.ts';

export interface EgressOptions {
  host: string;
  port: number;
  internalPort: number;
  tokenSha256?: string;
  namespace?: string;
}

interface ConfigMap {
  data?: Record<string, string>;
}

const listIn = (configMap?: ConfigMap): HostList | undefined => configMap && decodeHostList(configMap.data);

/** Resolves to the function that drains it. */
export async function startEgress(options: EgressOptions, log: Logger): Promise<() => Promise<void>> {
  const { host, port, internalPort, tokenSha256, namespace } = options;
  const denials = new Denials(log);
  const access = new Access(denials);
  const proxy = new EgressProxy(access, dialer(proxiesIn(process.env)));
  const listDenials = ({ url, headers }: IncomingMessage): Answer | undefined => {
    if (url !== EGRESS.denialsPath) return undefined;
    const isGateway = hashToken(headers.authorization?.replace(/^Bearer /, '') ?? '') === tokenSha256;
    return isGateway ? [200, JSON.stringify(denials.list()), 'application/json'] : [401, 'this is for the gateway\n'];
  };
  await serveProbes({ host, port: internalPort }, () => proxy.server.listening, listDenials);
  await new WatchCache<ConfigMap>(
    new KubeClient({ namespace }),
    { apiVersion: 'v1', plural: 'configmaps' },
    {
      labelSelector: HOST_LIST_LABEL,
      onChange: (_name, current, previous) => access.replace(listIn(previous), listIn(current)),
      onError: (error) => log.warn({ error: error.message }, 'cannot watch the lists of hosts'),
    },
  ).start();
  await once(proxy.server.listen({ host, port }), 'listening');
  log.info({ port, internalPort }, 'listening');
  return () => proxy.drain();
}
