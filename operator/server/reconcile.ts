// Reconciles one McpServer: sets its routes, applies its children, and writes its status.
import type { McpServer } from '../../crds/mcp-server.ts';
import { againIn, done, retry, type ReconcileResult } from '../../kube/queue.ts';
import { revisionOf, routeName, type Served } from '../../routes/compile.ts';
import type { Problem, Resolved } from '../../routes/problem.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import { Index } from '../cluster/index.ts';
import { CHILD_KINDS, keyOf, type Child } from '../cluster/kinds.ts';
import type { ReferenceReader } from '../cluster/references.ts';
import { exposure } from '../install/exposure.ts';
import { egressName } from '../render/egress-proxy/client.ts';
import { childName } from '../render/labels.ts';
import { catalogueConfigMap, serverNetwork } from '../render/server/server.ts';
import { settled } from '../status/conditions.ts';
import { observeWorkload } from '../status/workload.ts';
import { listedBy, planCatalogue, storedCatalogue, type CataloguePlan } from './catalogue.ts';
import { instancesOf, planServer, routeKey } from './plan.ts';
import { restoreReplicas, scaleToZero } from './scaling.ts';
import { serverSleepFacts, type Sleepers, type SleepStep } from './sleep.ts';
import { serverStatus } from './status.ts';
import { Upgrades } from './upgrades.ts';

/** A fallback, since a deferred upgrade normally resumes when another server's rollout ends. */
const UPGRADE_RECHECK_MS = 30_000;

/** A server or an instance whose route has been set, and whose children are still to be applied. */
interface Routed extends SleepStep {
  server: Served;
  children: Resolved<Child[]>;
  reader: ReferenceReader;
}

const namedChildren = (server: Served): string[] =>
  CHILD_KINDS.flatMap((kind) => [childName(server), egressName(server)].map((name) => `${kind}/${name}`));

/** A server that cannot be rendered keeps the children that it has. */
const wantedChildren = ({ server, children }: Routed): string[] =>
  children.ok ? [...children.value.map(keyOf), `ConfigMap/${childName(server)}`] : namedChildren(server);

export class ServerReconciler {
  readonly upgrades: Upgrades;
  readonly #context: ReconcileContext;
  readonly #sleepers: Sleepers;
  /** From the route name of each instance to the name of its server. */
  readonly #instances = new Index();

  constructor(context: ReconcileContext, sleepers: Sleepers) {
    const { cache, configuration } = context;
    this.upgrades = new Upgrades(cache.children.Deployment, () => configuration.settings.concurrentUpgrades);
    this.#context = context;
    this.#sleepers = sleepers;
  }

  async reconcile(name: string): Promise<ReconcileResult> {
    const { cache, children } = this.#context;
    const routed = this.updateRoutes(name);
    const server = cache.servers.get(name);
    if (!server || server.metadata.deletionTimestamp) return done; // Owner references remove the children.
    const [own] = routed;
    if (!own) return this.#suspend(server);

    const results = [];
    for (const one of routed) results.push({ server: one.server, ...(await this.#converge(one)) });
    await children.prune(server, routed.flatMap(wantedChildren));
    const catalogueProblem = await this.#storeCatalogue(server);
    await this.#writeStatus(own, results, catalogueProblem);

    const dueInMs = Math.min(...results.map((result) => result.dueInMs));
    const problems = [catalogueProblem, ...results.map((result) => result.problem)];
    if (dueInMs !== 0 && problems.some((one) => one?.reason === 'ApplyRefused')) return retry;
    return againIn(Number.isFinite(dueInMs) ? dueInMs : undefined);
  }

  /**
   * Advances the sleep phase and sets the route of the server, and then of each of its instances.
   * Synchronous, so that a write that hangs or fails cannot hold up a route.
   */
  updateRoutes(name: string): Routed[] {
    const { cache, references } = this.#context;
    const [server, key] = [cache.servers.get(name), `McpServer/${name}`];
    this.upgrades.forget(key);
    const active = server && !server.metadata.deletionTimestamp && !server.spec.suspend;
    const instances = active ? instancesOf(server, cache.workspaces.list()) : [];
    const wanted = new Set(instances.map(routeName));
    for (const instance of this.#instances.names(name)) if (!wanted.has(instance)) this.#removeRoute(instance);
    for (const instance of wanted) this.#instances.set(instance, name);
    if (!active) {
      this.#removeRoute(name);
      references.forget(key);
      return [];
    }
    const reader = references.reader(key);
    return [server, ...instances].map((one) => this.#setRoute(one, reader));
  }

  #removeRoute(name: string): void {
    this.#context.routes.set(`McpServer/${name}`, undefined);
    this.#sleepers.forget(name);
    this.#instances.delete(name);
  }

  #setRoute(server: Served, reader: ReferenceReader): Routed {
    const { cache, children, configuration, gateways, routes } = this.#context;
    const workload = observeWorkload(server, cache);
    const step = this.#sleepers.step(routeName(server), {
      ...serverSleepFacts(server, workload, () => this.#planCatalogue(server).canSleep),
      revision: revisionOf(server),
      states: gateways.reports(routeName(server), { includeUnready: true }).map((one) => one?.state),
      allConnected: gateways.allConnected,
    });
    // With someone else's Service under this name, the gateway would send calls and credentials to their pods.
    const conflict = server.spec.url === undefined ? children.conflict(server, 'Service') : undefined;
    const inputs = { install: configuration.install, reader, phase: step.phase, hasDeployment: Boolean(workload) };
    const plan = conflict ? { route: conflict, children: conflict } : planServer(server, inputs);
    return { server, ...step, reader, children: routes.setResolved(routeKey(server), plan.route) ?? plan.children };
  }

  async #suspend(server: McpServer): Promise<ReconcileResult> {
    const { cache, children, status } = this.#context;
    await scaleToZero(observeWorkload(server, cache), children);
    // This deletes the instances' objects, which are made again at their next call.
    await children.prune(server, namedChildren(server));
    await status.write(server, { health: settled('Suspended', 'it has no pods and offers no tools'), fields: {} });
    return done;
  }

  async #converge(routed: Routed): Promise<{ problem?: Problem; dueInMs: number }> {
    const { cache, children } = this.#context;
    const { server, phase, dueInMs = Infinity } = routed;
    // Scale down before the apply and up after it, so that no pod starts from a template that is about to change.
    if (phase === 'asleep') await scaleToZero(observeWorkload(server, cache), children);
    const { problem, deferred } = await this.#apply(routed);
    if (phase !== 'asleep') await restoreReplicas(observeWorkload(server, cache), children);
    return { problem, dueInMs: Math.min(deferred ? UPGRADE_RECHECK_MS : Infinity, dueInMs) };
  }

  async #apply({ server, children }: Routed): Promise<{ problem?: Problem; deferred?: Child }> {
    if (!children.ok) {
      // The pods that it has go on running, and are held to its present egress.
      const { cache, configuration } = this.#context;
      if (server.spec.url === undefined && observeWorkload(server, cache))
        await this.#context.children.apply(server, serverNetwork(server, configuration.install));
      return { problem: children };
    }
    const deferred = children.value.find((child) => child.kind === 'Deployment' && this.upgrades.defers(server, child));
    const due = children.value.filter((child) => child !== deferred);
    const problem = await this.#context.children.apply(server, due).finally(() => this.upgrades.release(keyOf(server)));
    return { problem, deferred };
  }

  #planCatalogue(server: McpServer): CataloguePlan {
    const { cache, children, gateways } = this.#context;
    const [stored, conflict] = [storedCatalogue(server, cache), children.conflict(server, 'ConfigMap')];
    return planCatalogue(server, { reports: gateways.reports(server.metadata.name), stored, conflict });
  }

  async #storeCatalogue(server: McpServer): Promise<Problem | undefined> {
    const { store, problem } = this.#planCatalogue(server);
    return store === undefined ? problem : this.#context.children.apply(server, [catalogueConfigMap(server, store)]);
  }

  async #writeStatus(
    { server, phase, reader }: Routed,
    [own, ...instances]: { server: Served; problem?: Problem }[],
    catalogueProblem?: Problem,
  ): Promise<void> {
    const { cache, configuration, gateways, status } = this.#context;
    const update = serverStatus({
      server,
      phase,
      workload: observeWorkload(server, cache),
      availability: gateways.availability,
      states: gateways.reports(server.metadata.name).map((one) => one?.state),
      applied: gateways.hasApplied(keyOf(server)),
      quote: reader.quote,
      problem: own?.problem,
      catalogueProblem,
      instances: instances.map((one) => ({ ...one, workload: observeWorkload(one.server, cache) })),
      exposure: exposure(cache, configuration.settings, server),
      listed: () => listedBy(server.metadata.name, cache),
    });
    await status.write(server, update);
  }
}
