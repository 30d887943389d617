// One term as leader: fills the caches, and from then on turns each change into names on the queues.
import type { KubeClient } from '../kube/client.ts';
import { hasStatus } from '../kube/objects.ts';
import { WorkQueue, type ReconcileResult, type Run } from '../kube/queue.ts';
import { newToken } from '../routes/credentials.ts';
import { GATEWAY } from '../routes/state.ts';
import { TABLE_SECRET } from '../routes/table.ts';
import type { Logger } from '../telemetry/log.ts';
import { Children } from './cluster/apply.ts';
import type { Cluster } from './cluster/context.ts';
import { Configuration, type Images } from './install/configuration.ts';
import { Gateways } from './gateways/fleet.ts';
import { inheritance, reconcileInstall, type InstallPart } from './install/reconcile.ts';
import { keyOf } from './cluster/kinds.ts';
import { observeTerm, recordRun, watchFailures } from './metrics.ts';
import { Observed, type Change } from './cluster/cache.ts';
import { Relation } from './cluster/index.ts';
import { DNS_POLICY } from './render/network-policy.ts';
import { OPERATOR_NAME } from './render/pod.ts';
import { MEMORY_SECRET } from './render/secret.ts';
import { Routing } from './install/route-table.ts';
import { planServer } from './server/plan.ts';
import { reconcileServer } from './server/reconcile.ts';
import { SETTINGS_NAME } from './install/settings.ts';
import { Sleepers } from './server/sleep.ts';
import { Sources } from './cluster/references.ts';
import { Upgrades } from './server/upgrades.ts';
import { reconcileWorkspace, routeWorkspace } from './workspace/reconcile.ts';

const CONCURRENCY = 8;
/** Servers that are applied together are counted into each workspace's status together. */
const RECOUNT_MS = 250;

type QueueName = 'McpServer' | 'AgentWorkspace' | 'Install';
type Reconciler = (name: string, cluster: Cluster) => Promise<ReconcileResult>;

export class Controller {
  readonly #client: KubeClient;
  readonly #log: Logger;
  readonly #images: Images;
  readonly #observed: Observed;
  /** Set once every cache has synced. Until then no change is acted on. */
  #running?: { cluster: Cluster; queues: Record<QueueName, WorkQueue>; unobserve: () => void };
  readonly #withProcessors = new Set<string>();
  #stopped = false;
  #recount?: NodeJS.Timeout;

  constructor(client: KubeClient, log: Logger, images: Images) {
    this.#client = client;
    this.#log = log;
    this.#images = images;
    this.#observed = new Observed(client, {
      onChange: (change) => this.#changed(change),
      onTraefik: () => this.#addEverything(),
      onError: (kind, error) => {
        watchFailures.add(1, { kind });
        log.warn({ kind }, `A watch failed, and is started again: ${error.message}`);
      },
    });
  }

  async start(): Promise<void> {
    await this.#observed.start();
    if (this.#stopped) return;
    const { cluster, routed } = this.#assemble();
    const queues = {
      McpServer: this.#queue('McpServer', reconcileServer, cluster),
      AgentWorkspace: this.#queue('AgentWorkspace', reconcileWorkspace, cluster),
      Install: this.#queue('Install', reconcileInstall, cluster),
    };
    this.#running = { cluster, queues, unobserve: observeTerm(queues, this.#observed.servers) };
    cluster.gateways.follow(this.#observed.endpointSlices.of(GATEWAY.service));
    this.#routeAll(cluster, routed);
    for (const { metadata } of this.#observed.servers.list()) this.#followProcessors(metadata.name);
    this.#addEverything();
    this.#addPart('settings');
    for (const queue of Object.values(queues)) queue.start();
    this.#log.info('Reconciling');
  }

  /** Lets the reconciles in progress finish. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#observed.stop();
    clearTimeout(this.#recount);
    if (!this.#running) return;
    const { cluster, queues, unobserve } = this.#running;
    await Promise.all(Object.values(queues).map((queue) => queue.stop()));
    await cluster.gateways.stop();
    unobserve();
  }

  #assemble(): { cluster: Cluster; routed: string[] } {
    const [client, log, observed] = [this.#client, this.#log, this.#observed];
    const { table, settings } = inheritance(observed);
    const { key = newToken(), servers = [], workspaces = [] } = table ?? {};
    const configuration = new Configuration(this.#images, key);
    configuration.update(settings);
    configuration.update(observed.children.ConfigMap.get(SETTINGS_NAME)?.data);
    const routing = new Routing(key, { onChange: () => this.#addPart('table'), onReconsider: (one) => this.#add(one) });
    if (table) routing.inherit(table);
    const sleepers = new Sleepers(
      new Map(servers.flatMap(({ name, asleep, revision }) => (asleep ? [[name, revision]] : []))),
    );
    const gateways = new Gateways(routing, {
      onServer: (name, state) => {
        if (state) sleepers.noteUse(name, state);
        this.#add(`McpServer/${name}`);
      },
      onHeld: (resource) => this.#add(resource),
      onFleet: () => this.#addResources(),
      onError: (address, error) => log.warn({ address }, `A gateway's state cannot be read: ${error.message}`),
    });
    const [children, sources] = [new Children(client, observed), new Sources(observed)];
    const upgrades = new Upgrades(observed.children.Deployment, () => configuration.settings.concurrentUpgrades);
    return {
      cluster: {
        client,
        log,
        observed,
        configuration,
        children,
        sources,
        routing,
        gateways,
        sleepers,
        upgrades,
        instances: new Relation(),
      },
      routed: [
        ...servers.map(({ name, instanceOf }) => `McpServer/${instanceOf?.server ?? name}`),
        ...workspaces.map(({ name }) => `AgentWorkspace/${name}`),
      ],
    };
  }

  /** So that the first table is a whole one. Those that were in the last go first, and so keep their places. */
  #routeAll(cluster: Cluster, routed: string[]): void {
    for (const resource of new Set([...routed, ...this.#resources()])) {
      const [kind, name = ''] = resource.split('/');
      try {
        (kind === 'McpServer' ? planServer : routeWorkspace)(name, cluster);
      } catch (error) {
        this.#log.error({ resource, err: error }, 'It cannot be routed');
      }
    }
  }

  #queue(kind: QueueName, reconcile: Reconciler, cluster: Cluster): WorkQueue {
    const onRun = (run: Run): void => {
      recordRun(kind, run);
      // A conflict only says that a cache was a moment behind.
      const level = hasStatus(run.error, 409) ? 'debug' : 'warn';
      if (run.error) this.#log[level]({ resource: `${kind}/${run.name}` }, `It is tried again: ${run.error.message}`);
    };
    return new WorkQueue({ concurrency: CONCURRENCY, reconcile: (name) => reconcile(name, cluster), onRun });
  }

  #changed(change: Change): void {
    if (!this.#running) return;
    const { sources, children, upgrades } = this.#running.cluster;
    const key = `${change.kind}/${change.name}`;
    if (change.existence === 'deleted') children.forget(key);
    const upgradable = change.kind === 'Deployment' ? upgrades.next() : [];
    for (const resource of [...change.concerns, ...sources.readersOf(key), ...upgradable]) this.#add(resource);
    if (change.kind === 'McpServer') this.#serverChanged(change);
    if (change.kind === 'AgentWorkspace') this.#addIsolated();
    // A workspace's status says which of its filters match nothing in the stored catalogues.
    if (change.kind === 'ConfigMap' && change.concerns.some((one) => one.startsWith('McpServer/')))
      this.#recountGrants();
    this.#installChanged(key, this.#running.cluster);
  }

  #serverChanged({ name, existence }: Change): void {
    if (existence) this.#recountGrants();
    this.#followProcessors(name);
  }

  /** The gateway's policy is made from all servers, so it is made again only for one that names processors, or did. */
  #followProcessors(name: string): void {
    const did = this.#withProcessors.delete(name);
    const does = this.#observed.servers.get(name)?.spec.guardrails?.processors !== undefined;
    if (does) this.#withProcessors.add(name);
    if (did || does) this.#addPart('access');
  }

  #installChanged(key: string, { configuration, gateways }: Cluster): void {
    switch (key) {
      case `Secret/${TABLE_SECRET.name}`:
        return this.#addPart('table');
      case `NetworkPolicy/${GATEWAY.service}`:
      case `NetworkPolicy/${OPERATOR_NAME}`:
      case `NetworkPolicy/${DNS_POLICY}`:
      case `Secret/${MEMORY_SECRET}`:
      case `IngressRoute/${GATEWAY.service}`:
        return this.#addPart('access');
      case `EndpointSlice/${GATEWAY.service}`:
        return gateways.follow(this.#observed.endpointSlices.of(GATEWAY.service));
      case `ConfigMap/${SETTINGS_NAME}`:
        configuration.update(this.#observed.children.ConfigMap.get(SETTINGS_NAME)?.data);
        this.#addPart('settings');
        return this.#addEverything();
    }
  }

  #recountGrants(): void {
    this.#recount ??= setTimeout(() => {
      this.#recount = undefined;
      for (const workspace of this.#observed.workspaces.list()) this.#add(keyOf(workspace));
    }, RECOUNT_MS);
  }

  /** Their instances follow the workspaces' grants. */
  #addIsolated(): void {
    for (const server of this.#observed.servers.list()) if (server.spec.isolation === 'pod') this.#add(keyOf(server));
  }

  #resources(): string[] {
    return [...this.#observed.servers.list(), ...this.#observed.workspaces.list()].map(keyOf);
  }

  /** An instance, `<server>.<workspace>`, is reconciled with its server. */
  #add(key: string): void {
    const [kind, name] = key.split(/[/.]/) as [QueueName, string];
    this.#running?.queues[kind].add(name);
  }

  #addPart(part: InstallPart): void {
    this.#add(`Install/${part}`);
  }

  #addResources(): void {
    for (const resource of this.#resources()) this.#add(resource);
  }

  #addEverything(): void {
    this.#addPart('table');
    this.#addPart('access');
    this.#addResources();
  }
}
