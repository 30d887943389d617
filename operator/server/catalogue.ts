// Stores what the gateways have read of a server, so that a new replica can list it while it sleeps.
import type { McpServer } from '../../crds/mcp-server.ts';
import { revisionOf } from '../../routes/compile.ts';
import { problem, type Problem } from '../../routes/problem.ts';
import { CATALOGUE_STORE, unpackCatalogue } from '../../routes/state.ts';
import type { Listed } from '../../routes/grants/unmatched.ts';
import { belongsTo } from '../cluster/apply.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import { catalogueConfigMap } from '../render/server/config-map.ts';
import { childName } from '../render/labels.ts';

/** A ConfigMap holds 1 MiB. */
const MAX_BYTES = 1_000_000;

function stored(server: McpServer, { cache }: ReconcileContext): string | undefined {
  const configMap = cache.children.ConfigMap.get(childName(server));
  return belongsTo(server, configMap) ? configMap?.binaryData?.[CATALOGUE_STORE.key] : undefined;
}

/** Cached by ConfigMap, because each workspace that filters a server asks for the same lists. */
const listedByConfigMap = new WeakMap<object, Listed | undefined>();

function readListed(server: string, packed: string): Listed | undefined {
  try {
    const { lists } = JSON.parse(unpackCatalogue(packed)) as { lists: Record<string, Record<string, unknown>[]> };
    const ids = (kind: string, id: string): string[] => (lists[kind] ?? []).map((entry) => String(entry[id]));
    return {
      server,
      tools: ids('tools', 'name'),
      prompts: ids('prompts', 'name'),
      resources: ids('resources', 'uri'),
      resourceTemplates: ids('resourceTemplates', 'uriTemplate'),
    };
  } catch {
    // Someone has edited the ConfigMap, and the server's next reconcile writes it again.
    return undefined;
  }
}

/** The names in a server's stored catalogue. */
export function listedBy(name: string, context: ReconcileContext): Listed | undefined {
  const server = context.cache.servers.get(name);
  const configMap = server && context.cache.children.ConfigMap.get(childName(server));
  const packed = server && stored(server, context);
  if (!configMap || !packed) return undefined;
  return listedByConfigMap.getOrInsertComputed(configMap, () => readListed(name, packed));
}

/** Empty while the replicas differ, so that the store does not swing between them. */
function reported(server: McpServer, { gateways }: ReconcileContext): string[] {
  const reports = gateways.reports(server.metadata.name);
  const [revision, digest] = [revisionOf(server), reports[0]?.state.catalogueDigest];
  const agreed = reports.every(
    (one) => one?.state.health === 'ready' && one.state.revision === revision && one.state.catalogueDigest === digest,
  );
  return agreed ? reports.flatMap((one) => one?.catalogue ?? []) : [];
}

const fits = (catalogue: string): boolean => Buffer.byteLength(catalogue, 'base64') <= MAX_BYTES;

/** A lost catalogue that the gateways still hold counts, as it is about to be stored again. */
export function hasCatalogue(server: McpServer, context: ReconcileContext): boolean {
  if (context.children.conflict(server, 'ConfigMap', childName(server))) return false;
  const catalogue = reported(server, context)[0] ?? stored(server, context);
  return catalogue !== undefined && fits(catalogue);
}

export async function storeCatalogue(server: McpServer, context: ReconcileContext): Promise<Problem | undefined> {
  const [candidates, present] = [reported(server, context), stored(server, context)];
  const catalogue = candidates.find((candidate) => candidate === present) ?? candidates[0];
  if (catalogue === undefined) return context.children.conflict(server, 'ConfigMap', childName(server));
  if (fits(catalogue)) return context.children.apply(server, [catalogueConfigMap(server, catalogue)]);
  return problem('CatalogueTooLarge', `its lists take over ${MAX_BYTES} bytes compressed, so it cannot sleep`);
}
