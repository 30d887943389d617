// A server's catalogue is kept in a ConfigMap, so that a new gateway replica can list a server that is asleep.
import type { McpServer } from '../../crds/mcp-server.ts';
import { revisionOf } from '../../routes/compile.ts';
import { problem, type Problem } from '../../routes/problem.ts';
import { CATALOGUE_STORE, unpackCatalogue } from '../../routes/state.ts';
import { listedIn, type Listed } from '../../routes/grants/unmatched.ts';
import { childName } from '../render/labels.ts';
import { ownedBy, type Cache } from '../cluster/cache.ts';
import type { ServerReport } from '../gateways/feed.ts';

/** A ConfigMap holds 1 MiB. */
const MAX_BYTES = 1_000_000;

export function storedCatalogue(server: McpServer, cache: Cache): string | undefined {
  return ownedBy(server, cache.children.ConfigMap.get(childName(server)))?.binaryData?.[CATALOGUE_STORE.key];
}

/** Cached by ConfigMap, because each workspace that filters a server asks for the same lists. */
const listedByConfigMap = new WeakMap<object, Listed | undefined>();

function readListed(server: string, packed: string): Listed | undefined {
  try {
    const { lists } = JSON.parse(unpackCatalogue(packed)) as { lists: Record<string, Record<string, unknown>[]> };
    return listedIn(server, lists);
  } catch {
    // Someone has edited the ConfigMap, and the server's next reconcile writes it again.
    return undefined;
  }
}

/** The names in a server's stored catalogue. */
export function listedBy(name: string, cache: Cache): Listed | undefined {
  const server = cache.servers.get(name);
  const configMap = server && cache.children.ConfigMap.get(childName(server));
  const packed = server && storedCatalogue(server, cache);
  if (!configMap || !packed) return undefined;
  return listedByConfigMap.getOrInsertComputed(configMap, () => readListed(name, packed));
}

export interface CataloguePlan {
  store?: string;
  problem?: Problem;
  canSleep: boolean;
}

const fits = (catalogue: string): boolean => Buffer.byteLength(catalogue, 'base64') <= MAX_BYTES;

/** Pure. `conflict` says that someone else's ConfigMap has the name. */
export function planCatalogue(
  server: McpServer,
  { reports, stored, conflict }: { reports: (ServerReport | undefined)[]; stored?: string; conflict?: Problem },
): CataloguePlan {
  const [revision, digest] = [revisionOf(server), reports[0]?.state.catalogueDigest];
  const agreed = reports.every(
    (one) => one?.state.health === 'ready' && one.state.revision === revision && one.state.catalogueDigest === digest,
  );
  // Nothing is stored while the replicas differ, so that the ConfigMap does not swing between them.
  const reported = agreed ? reports.flatMap((one) => one?.catalogue ?? []) : [];
  // A lost catalogue that the gateways still have allows sleep too, because it is about to be stored again.
  const known = reported[0] ?? stored;
  const canSleep = !conflict && known !== undefined && fits(known);
  const store = reported.find((candidate) => candidate === stored) ?? reported[0];
  if (store === undefined) return { canSleep, problem: conflict };
  if (fits(store)) return { canSleep, store };
  const message = `its lists take over ${MAX_BYTES} bytes compressed, so it cannot sleep`;
  return { canSleep, problem: problem('CatalogueTooLarge', message) };
}
