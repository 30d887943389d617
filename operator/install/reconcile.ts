// Reconciles what belongs to the install as a whole: the route table, and the network access of Cortex's own pods.
import { getServers } from 'node:dns';
import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { done, type ReconcileResult } from '../../kube/queue.ts';
import { newToken } from '../../routes/credentials.ts';
import type { Problem } from '../../routes/problem.ts';
import { GATEWAY } from '../../routes/state.ts';
import { decodeTable, TABLE_SECRET, type RouteTable } from '../../routes/table.ts';
import { STORE_KEY } from '../../store/objects.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import { TYPES, keyOf, type Child } from '../cluster/kinds.ts';
import type { Cache } from '../cluster/cache.ts';
import { dnsPolicy, gatewayPolicy, operatorPolicy } from '../render/network-policy.ts';
import { caConfigMap, isContained, OUTBOUND_NAME, proxySecret } from '../render/outbound.ts';
import { gatewayRoute, ROUTE_KINDS } from '../render/public-route.ts';
import { fromBase64, memorySecret, SETTINGS_KEY, storeKeySecret, tableSecret } from '../render/secret.ts';
import { deployEgressProxy, egressUsers } from './egress.ts';
import { readClientSecret } from './login.ts';
import { gatewayOutbound, outboundFault, readOutbound, type OutboundValues } from './outbound.ts';
import { readSearchModel } from './search-model.ts';
import { SETTINGS_NAME } from './settings.ts';
import type { Children } from '../cluster/apply.ts';
import { readWebhook } from './webhook.ts';

/** Every replica reads the whole table on each write, so a large one is written less often. */
const REST_MS_PER_ENTRY = 0.5;

/** The table and settings that the previous leader stored. An unreadable Secret counts as missing. */
export function previousState(cache: Cache): { table?: RouteTable; settings?: Record<string, string> } {
  const data = cache.children.Secret.get(TABLE_SECRET.name)?.data ?? {};
  try {
    const table = decodeTable(data[TABLE_SECRET.key] ?? '');
    if (!table.key || !Array.isArray(table.servers) || !Array.isArray(table.workspaces)) return {};
    const settings = fromBase64(data[SETTINGS_KEY] ?? '') || '{}';
    return { table, settings: JSON.parse(settings) as Record<string, string> };
  } catch {
    return {};
  }
}

async function applyAll(objects: Child[], children: Children): Promise<void> {
  // Each object is applied separately, so that a name that is taken holds up no other object.
  const problems = await Promise.all(objects.map((child) => children.apply(undefined, [child])));
  const messages = problems.flatMap((problem) => problem?.message ?? []);
  if (messages.length > 0) throw new Error(messages.join('; '));
}

/** The part is reconciled again when an object that it read here changes. */
const outboundFor = (part: InstallPart, { configuration, references }: ReconcileContext): OutboundValues =>
  readOutbound(configuration.settings, references.reader(`Install/${part}`));

async function publishTable(context: ReconcileContext): Promise<void> {
  const { cache, children, configuration, gateways, routes } = context;
  const reader = context.references.reader('Install/table');
  const outbound = gatewayOutbound(configuration.settings, readOutbound(configuration.settings, reader));
  // Without its secret the application is kept, so that people who are logged in stay so.
  const secret = readClientSecret(configuration.settings, reader);
  const existing = [...cache.servers.list(), ...cache.workspaces.list()].map(keyOf);
  const webhook = readWebhook(configuration.settings, reader.readSecret);
  const model = readSearchModel(configuration.settings, reader.readSecret);
  const [clientSecret, approvalWebhook] = [secret, webhook].map((read) => (read?.ok ? read.value : undefined));
  const table = routes.build(configuration.settings, existing, outbound, {
    clientSecret,
    approvalWebhook,
    search: model?.ok ? model.value : undefined,
  });
  gateways.checkAwaited();
  await applyAll([tableSecret(table, configuration.data)], children);
  await sleep(routes.size * REST_MS_PER_ENTRY);
}

async function grantAccess({ cache, children, configuration: { settings }, routes }: ReconcileContext): Promise<void> {
  // The operator's Role cannot see into kube-system, so the nameservers are read from its own pod, if it runs in one.
  const nameservers = process.env.KUBERNETES_SERVICE_HOST ? getServers().filter((server) => isIP(server)) : [];
  const dns = dnsPolicy(settings, nameservers, egressUsers(cache).filter(isContained));
  const policies = [dns, gatewayPolicy(settings, cache.servers.list()), operatorPolicy(settings)];
  const route = gatewayRoute(settings);
  await applyAll([...policies, route, memorySecret(routes.key)], children);
  for (const kind of ROUTE_KINDS) if (kind !== route.kind) await children.remove(kind, GATEWAY.service);
}

/** While a source is missing, what was made from it stays, so that running pods can restart. */
async function shareOutbound(context: ReconcileContext): Promise<void> {
  const { children, configuration } = context;
  const { url, ca } = outboundFor('outbound', context);
  const hasLogin = configuration.settings.proxy?.secretName !== undefined;
  if (!hasLogin) await children.remove('Secret', OUTBOUND_NAME);
  if (!ca) await children.remove('ConfigMap', OUTBOUND_NAME);
  const made = [...(hasLogin && url?.ok ? [proxySecret(url.value)] : []), ...(ca?.ok ? [caConfigMap(ca.value)] : [])];
  await applyAll(made, children);
}

async function reportSettings(context: ReconcileContext): Promise<void> {
  const { cache, configuration, status } = context;
  const configMap = cache.children.ConfigMap.get(SETTINGS_NAME);
  const reader = context.references.reader('Install/settings');
  const outbound = outboundFault(readOutbound(configuration.settings, reader));
  const faults = {
    'The last valid settings stay in force.': configuration.fault,
    'proxy or caBundle cannot be used:': outbound,
    'oidc.secretName cannot be used:': readClientSecret(configuration.settings, reader),
    'approvalWebhook cannot be used:': readWebhook(configuration.settings, reader.readSecret),
    'searchModel cannot be used:': readSearchModel(configuration.settings, reader.readSecret),
  };
  const [effect, fault] = Object.entries(faults).find((pair): pair is [string, Problem] => pair[1]?.ok === false) ?? [];
  if (!fault || !configMap) return;
  const subject = { apiVersion: TYPES.ConfigMap.apiVersion, kind: 'ConfigMap', metadata: configMap.metadata };
  await status.recordEvent(subject, { type: 'Warning', reason: fault.reason, message: `${effect} ${fault.message}` });
}

/** An apply of an object that is not in the cache can only create it, so a key that exists is never replaced. */
async function makeStoreKey({ cache, children }: ReconcileContext): Promise<void> {
  if (!cache.children.Secret.get(STORE_KEY.name)) await applyAll([storeKeySecret(newToken())], children);
}

export type InstallPart = 'table' | 'access' | 'outbound' | 'egress' | 'store' | 'settings';
const PARTS = {
  table: publishTable,
  access: grantAccess,
  outbound: shareOutbound,
  egress: deployEgressProxy,
  store: makeStoreKey,
  settings: reportSettings,
};

export async function reconcileInstall(part: string, context: ReconcileContext): Promise<ReconcileResult> {
  await PARTS[part as InstallPart](context);
  return done;
}
