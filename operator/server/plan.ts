// What is to become of a server and its instances: their phases, routes and children. It writes nothing to the cluster.
import { durationMs } from '../../crds/duration.ts';
import { DEFAULT_IDLE } from '../../crds/mcp-server.ts';
import { clusterTarget, compileServer, revisionOf, routeName } from '../../routes/compile.ts';
import { resolved } from '../../routes/problem.ts';
import type { Served } from '../../routes/compile.ts';
import type { Problem, Resolved } from '../../routes/problem.ts';
import { hasCatalogue } from './catalogue.ts';
import type { Cluster } from '../cluster/context.ts';
import { diagnose } from '../status/diagnosis.ts';
import { instancesOf, keepInstances } from './instances.ts';
import type { Child } from '../cluster/kinds.ts';
import { renderServer } from '../render/server/server.ts';
import type { Phase } from './sleep.ts';
import type { Reader } from '../cluster/references.ts';
import { wasReady } from '../status/conditions.ts';
import { observeWorkload } from '../status/workload.ts';

/** With `isolation: pod` the server's own pod only gives the catalogue. */
const CATALOGUE_POD_IDLE_MS = 5000;

export interface Plan {
  server: Served;
  phase: Phase;
  dueInMs?: number;
  children: Resolved<Child[]>;
  reader: Reader;
}

const routeKey = (server: Served): string => `McpServer/${routeName(server)}`;

function idleLimit(server: Served, cluster: Cluster): number | undefined {
  const { sleepAfter, isolation } = server.spec;
  if (server.workspace !== undefined) return durationMs(sleepAfter ?? DEFAULT_IDLE);
  const limit = isolation === 'pod' ? CATALOGUE_POD_IDLE_MS : sleepAfter && durationMs(sleepAfter);
  return limit && hasCatalogue(server, cluster) ? limit : undefined;
}

function stepSleep(server: Served, reader: Reader, cluster: Cluster): Pick<Plan, 'phase' | 'dueInMs'> {
  const workload = observeWorkload(server, cluster.observed);
  const cause = workload && diagnose(workload, reader.quote);
  const onDemand = server.workspace !== undefined;
  return cluster.sleepers.step(routeName(server), {
    revision: revisionOf(server),
    sleepAfterMs: idleLimit(server, cluster),
    onDemand,
    ready: onDemand || (wasReady(server) && workload?.rolledOut === true),
    states: cluster.gateways.reports(routeName(server), { draining: true }).map((one) => one?.state),
    allHeard: cluster.gateways.allHeard,
    workload: workload && { ...workload, replicas: workload.deployment.spec.replicas ?? 1 },
    // A node may be on its way for a pod that fits none.
    broken: cause !== undefined && cause.reason !== 'Unschedulable',
  });
}

function route(server: Served, phase: Phase, { readSecret }: Reader, cluster: Cluster): Problem | undefined {
  const { routing, children } = cluster;
  const target = clusterTarget(server);
  // The gateway would send this server's calls and credentials to the stranger's pods.
  const stranger = target.kind === 'pods' ? children.conflict(server, 'Service', target.service) : undefined;
  const compiled = stranger ?? compileServer(server, { target, key: routing.key, readSecret });
  if (!compiled.ok) return routing.set(routeKey(server), undefined) ?? compiled;
  const asleep = phase === 'awake' ? undefined : true;
  return routing.set(routeKey(server), { server: { ...compiled.value, asleep }, host: server.spec.host });
}

function planOne(server: Served, reader: Reader, cluster: Cluster): Plan {
  const sleep = stepSleep(server, reader, cluster);
  const unrouted = route(server, sleep.phase, reader, cluster);
  const parked = sleep.phase === 'asleep';
  const neverCalled = parked && server.workspace !== undefined && !observeWorkload(server, cluster.observed);
  const render = (): Plan['children'] =>
    renderServer(server, cluster.configuration.install, { fingerprint: reader.fingerprint, parked });
  return { server, ...sleep, reader, children: unrouted ?? (neverCalled ? resolved([]) : render()) };
}

/**
 * Decides for the server and then each of its instances, and sets their routes, with no wait. So a write that hangs
 * or fails cannot hold up a route.
 */
export function planServer(name: string, cluster: Cluster): Plan[] {
  const [server, key] = [cluster.observed.servers.get(name), `McpServer/${name}`];
  cluster.upgrades.forget(key);
  if (!server || server.metadata.deletionTimestamp || server.spec.suspend) {
    keepInstances(name, [], cluster);
    cluster.routing.set(key, undefined);
    cluster.sleepers.forget(name);
    cluster.sources.forget(key);
    return [];
  }
  const reader = cluster.sources.reader(key);
  const instances = instancesOf(server, cluster.observed.workspaces.list());
  keepInstances(name, instances, cluster);
  return [server, ...instances].map((one) => planOne(one, reader, cluster));
}
