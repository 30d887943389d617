// What is to become of a server and its instances: their phases, routes and children. It writes nothing to the cluster.
import { durationMs } from '../../crds/duration.ts';
import { DEFAULT_IDLE } from '../../crds/mcp-server.ts';
import { clusterTarget, compileServer, revisionOf, routeName } from '../../routes/compile.ts';
import { resolved } from '../../routes/problem.ts';
import type { Served } from '../../routes/compile.ts';
import type { Problem, Resolved } from '../../routes/problem.ts';
import { hasCatalogue } from './catalogue.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import { diagnose } from '../status/diagnosis.ts';
import { instancesOf, keepInstances } from './instances.ts';
import type { Child } from '../cluster/kinds.ts';
import { renderServer } from '../render/server/server.ts';
import type { SleepPhase } from './sleep.ts';
import type { ReferenceReader } from '../cluster/references.ts';
import { wasReady } from '../status/conditions.ts';
import { observeWorkload } from '../status/workload.ts';

/** With `isolation: pod` the server's own pod only gives the catalogue. */
const CATALOGUE_POD_IDLE_MS = 5000;

export interface ServerPlan {
  server: Served;
  phase: SleepPhase;
  dueInMs?: number;
  children: Resolved<Child[]>;
  reader: ReferenceReader;
}

const routeKey = (server: Served): string => `McpServer/${routeName(server)}`;

function idleLimit(server: Served, context: ReconcileContext): number | undefined {
  const { sleepAfter, isolation } = server.spec;
  if (server.workspace !== undefined) return durationMs(sleepAfter ?? DEFAULT_IDLE);
  const limit = isolation === 'pod' ? CATALOGUE_POD_IDLE_MS : sleepAfter && durationMs(sleepAfter);
  return limit && hasCatalogue(server, context) ? limit : undefined;
}

function stepSleep(
  server: Served,
  reader: ReferenceReader,
  context: ReconcileContext,
): Pick<ServerPlan, 'phase' | 'dueInMs'> {
  const workload = observeWorkload(server, context.cache);
  const cause = workload && diagnose(workload, reader.quote);
  const onDemand = server.workspace !== undefined;
  return context.sleepers.step(routeName(server), {
    revision: revisionOf(server),
    sleepAfterMs: idleLimit(server, context),
    onDemand,
    ready: onDemand || (wasReady(server) && workload?.rolledOut === true),
    states: context.gateways.reports(routeName(server), { includeUnready: true }).map((one) => one?.state),
    allConnected: context.gateways.allConnected,
    workload: workload && { ...workload, replicas: workload.deployment.spec.replicas ?? 1 },
    // A node may be on its way for a pod that fits none.
    broken: cause !== undefined && cause.reason !== 'Unschedulable',
  });
}

function route(
  server: Served,
  phase: SleepPhase,
  { readSecret }: ReferenceReader,
  context: ReconcileContext,
): Problem | undefined {
  const { routes, children } = context;
  const target = clusterTarget(server);
  // The gateway would send this server's calls and credentials to the stranger's pods.
  const conflict = target.kind === 'pods' ? children.conflict(server, 'Service', target.service) : undefined;
  const compiled = conflict ?? compileServer(server, { target, key: routes.key, readSecret });
  if (!compiled.ok) return routes.set(routeKey(server), undefined) ?? compiled;
  const asleep = phase === 'awake' ? undefined : true;
  return routes.set(routeKey(server), { server: { ...compiled.value, asleep }, host: server.spec.host });
}

function planOne(server: Served, reader: ReferenceReader, context: ReconcileContext): ServerPlan {
  const sleep = stepSleep(server, reader, context);
  const unrouted = route(server, sleep.phase, reader, context);
  const scaledToZero = sleep.phase === 'asleep';
  const neverCalled = scaledToZero && server.workspace !== undefined && !observeWorkload(server, context.cache);
  const render = (): ServerPlan['children'] =>
    renderServer(server, context.configuration.install, { fingerprint: reader.fingerprint, scaledToZero });
  return { server, ...sleep, reader, children: unrouted ?? (neverCalled ? resolved([]) : render()) };
}

/**
 * Decides for the server and then each of its instances, and sets their routes, with no wait. So a write that hangs
 * or fails cannot hold up a route.
 */
export function planServer(name: string, context: ReconcileContext): ServerPlan[] {
  const [server, key] = [context.cache.servers.get(name), `McpServer/${name}`];
  context.upgrades.forget(key);
  if (!server || server.metadata.deletionTimestamp || server.spec.suspend) {
    keepInstances(name, [], context);
    context.routes.set(key, undefined);
    context.sleepers.forget(name);
    context.references.forget(key);
    return [];
  }
  const reader = context.references.reader(key);
  const instances = instancesOf(server, context.cache.workspaces.list());
  keepInstances(name, instances, context);
  return [server, ...instances].map((one) => planOne(one, reader, context));
}
