// The route table, from the Secret in which the operator keeps it.
import { WatchCache } from '../../kube/cache.ts';
import type { KubeClient } from '../../kube/client.ts';
import { decodeTable, TABLE_SECRET, type RouteTable } from '../../routes/table.ts';
import type { Logger } from '../../telemetry/log.ts';

interface Secret {
  data?: Record<string, string>;
}

/** While the Secret is missing or unreadable, the last table stands. */
export function watchTable(client: KubeClient, log: Logger, onTable: (table: RouteTable) => void): void {
  let last: string | undefined;
  const onChange = (_name: string, secret?: Secret): void => {
    const encoded = secret?.data?.[TABLE_SECRET.key];
    if (encoded === undefined || encoded === last) return;
    last = encoded;
    try {
      onTable(decodeTable(encoded));
    } catch (error) {
      // A parser's message would quote the table, which holds credentials.
      log.error({ error: (error as Error).name }, `Secret ${TABLE_SECRET.name} holds no usable route table`);
    }
  };
  const onError = (error: Error): void =>
    log.warn({ error: error.message }, `cannot watch Secret ${TABLE_SECRET.name}`);
  const options = { fieldSelector: `metadata.name=${TABLE_SECRET.name}`, onChange, onError };
  void new WatchCache<Secret>(client, { apiVersion: 'v1', plural: 'secrets' }, options).start();
}
