// Runs while this operator leads: fills the caches, then turns each change into names on the work queues.
import type { KubeClient } from '../kube/client.ts';
import { hasStatus } from '../kube/objects.ts';
import { WorkQueue, type ReconcileResult, type Run } from '../kube/queue.ts';
import { newToken } from '../routes/credentials.ts';
import { EGRESS } from '../routes/egress.ts';
import { GATEWAY } from '../routes/state.ts';
import { TABLE_SECRET, type RouteTable } from '../routes/table.ts';
import { STORE_KEY } from '../store/objects.ts';
import type { Logger } from '../telemetry/log.ts';
import { Children } from './cluster/apply.ts';
import type { ReconcileContext } from './cluster/context.ts';
import { Configuration, type Images } from './install/configuration.ts';
import { GatewayFleet } from './gateways/fleet.ts';
import { egressAddresses, egressUsers } from './install/egress.ts';
import { previousState, reconcileInstall, type InstallPart } from './install/reconcile.ts';
import { keyOf } from './cluster/kinds.ts';
import { observeController, recordRun, watchFailures } from './metrics.ts';
import { Cache, type Change } from './cluster/cache.ts';
import { DNS_POLICY } from './render/network-policy.ts';
import { isContained, OUTBOUND_NAME } from './render/outbound.ts';
import { OPERATOR_NAME } from './render/pod.ts';
import { MEMORY_SECRET } from './render/secret.ts';
import { RouteTableBuilder } from './install/route-table.ts';
import { ServerReconciler } from './server/reconcile.ts';
import { SETTINGS_NAME } from './install/settings.ts';
import { Sleepers } from './server/sleep.ts';
import { References } from './cluster/references.ts';
import { WorkspaceReconciler } from './workspace/reconcile.ts';
import { InheritedMemory } from './workspace/inherited-memory.ts';
import { StatusWriter } from './status/writer.ts';

const CONCURRENCY = 8;
/** Workspaces are recounted after this delay, so that a batch of new servers causes one status write for each. */
const RECOUNT_MS = 250;

type QueueName = 'McpServer' | 'AgentWorkspace' | 'Install';

interface Running {
  context: ReconcileContext;
  servers: ServerReconciler;
  workspaces: WorkspaceReconciler;
  queues: Record<QueueName, WorkQueue>;
}

/** A workspace's status counts its servers, and says which of its filters match nothing in their stored catalogues. */
const affectsGrants = ({ kind, existence, concerns }: Change): boolean =>
  kind === 'ConfigMap' ? concerns.some((key) => key.startsWith('McpServer/')) : kind === 'McpServer' && !!existence;

export class Controller {
  readonly #client: KubeClient;
  readonly #log: Logger;
  readonly #images: Images;
  readonly #cache: Cache;
  /** Set once every cache has synced. Until then no change is acted on. */
  #running?: Running;
  #stopMetrics?: () => void;
  readonly #inPolicies = new Set<string>();
  #stopped = false;
  #recount?: NodeJS.Timeout;

  constructor(client: KubeClient, log: Logger, images: Images) {
    this.#client = client;
    this.#log = log;
    this.#images = images;
    this.#cache = new Cache(client, {
      onChange: (change) => this.#changed(change),
      onRouteKinds: () => this.#addEverything(),
      onError: (kind, error) => {
        watchFailures.add(1, { kind });
        log.warn({ kind }, `A watch failed, and is started again: ${error.message}`);
      },
    });
  }

  async start(): Promise<void> {
    await this.#cache.start();
    if (this.#stopped) return;
    const previous = previousState(this.#cache);
    this.#running = this.#assemble(previous);
    const { context, queues } = this.#running;
    this.#stopMetrics = observeController(queues, this.#cache.servers);
    context.gateways.follow(this.#cache.endpointSlices.of(GATEWAY.service));
    this.#routeAll(this.#running, previous.table);
    for (const resource of this.#resources()) this.#followAccess(resource);
    this.#addEverything();
    this.#addPart('settings');
    for (const queue of Object.values(queues)) queue.start();
    this.#log.info('Reconciling');
  }

  /** Lets the reconciles in progress finish. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#cache.stop();
    clearTimeout(this.#recount);
    if (!this.#running) return;
    const { context, queues } = this.#running;
    await Promise.all(Object.values(queues).map((queue) => queue.stop()));
    await context.gateways.stop();
    this.#stopMetrics?.();
  }

  #assemble({ table, settings }: ReturnType<typeof previousState>): Running {
    const [client, log, cache] = [this.#client, this.#log, this.#cache];
    const key = table?.key ?? newToken();
    const configuration = new Configuration(this.#images, key, () => egressAddresses(cache));
    configuration.update(settings);
    configuration.update(cache.children.ConfigMap.get(SETTINGS_NAME)?.data);
    const routes = new RouteTableBuilder(key, {
      onChange: () => this.#addPart('table'),
      onReconsider: (one) => this.#add(one),
    });
    if (table) routes.inherit(table);
    const sleepers = new Sleepers(table?.servers);
    const gateways = new GatewayFleet(routes, {
      onServer: (name, state) => {
        if (state) sleepers.noteUse(name, state);
        this.#add(`McpServer/${name}`);
      },
      onApplied: (resource) => this.#add(resource),
      onFleet: () => this.#addResources(),
      onError: (address, error) => log.warn({ address }, `A gateway's state cannot be read: ${error.message}`),
    });
    const [children, references] = [new Children(client, cache), new References(cache)];
    const status = new StatusWriter(client, cache, log);
    const context = { cache, configuration, references, gateways, routes, children, status };
    const servers = new ServerReconciler(context, sleepers);
    const workspaces = new WorkspaceReconciler(context, new InheritedMemory(cache, status, log, key));
    const queues = {
      McpServer: this.#queue('McpServer', (name) => servers.reconcile(name)),
      AgentWorkspace: this.#queue('AgentWorkspace', (name) => workspaces.reconcile(name)),
      Install: this.#queue('Install', (part) => reconcileInstall(part, context)),
    };
    return { context, servers, workspaces, queues };
  }

  /** Makes the first table a complete one. Resources of the previous table go first, so that they keep their room. */
  #routeAll({ servers, workspaces }: Running, previous?: RouteTable): void {
    const routed = [
      ...(previous?.servers ?? []).map(({ name, instanceOf }) => `McpServer/${instanceOf?.server ?? name}`),
      ...(previous?.workspaces ?? []).map(({ name }) => `AgentWorkspace/${name}`),
    ];
    for (const resource of new Set([...routed, ...this.#resources()])) {
      const [kind, name = ''] = resource.split('/');
      try {
        (kind === 'McpServer' ? servers : workspaces).updateRoutes(name);
      } catch (error) {
        this.#log.error({ resource, err: error }, 'It cannot be routed');
      }
    }
  }

  #queue(kind: QueueName, reconcile: (name: string) => Promise<ReconcileResult>): WorkQueue {
    const onRun = (run: Run): void => {
      recordRun(kind, run);
      // A conflict only says that a cache was a moment behind.
      const level = hasStatus(run.error, 409) ? 'debug' : 'warn';
      if (run.error) this.#log[level]({ resource: `${kind}/${run.name}` }, `It is tried again: ${run.error.message}`);
    };
    return new WorkQueue({ concurrency: CONCURRENCY, reconcile, onRun });
  }

  #changed(change: Change): void {
    if (!this.#running) return;
    const { references, children } = this.#running.context;
    const key = `${change.kind}/${change.name}`;
    if (change.existence === 'deleted') children.forget(key);
    const upgradable = change.kind === 'Deployment' ? this.#running.servers.upgrades.next() : [];
    for (const resource of [...change.concerns, ...references.readersOf(key), ...upgradable]) this.#add(resource);

    // The table also names the servers that have no route, so that their callers' logins are kept.
    if (change.kind === 'McpServer' && change.existence === 'deleted') this.#addPart('table');
    if (change.kind === 'AgentWorkspace') this.#addIsolated();
    if (change.kind === 'McpServer' || change.kind === 'AgentWorkspace') {
      this.#followAccess(key);
      this.#addPart('egress');
    }
    if (affectsGrants(change)) this.#recountGrants();
    this.#installChanged(key, this.#running.context);
  }

  /** The install's policies are costly to render, so only a resource that is or was named in them triggers that. */
  #followAccess(key: string): void {
    const [kind, name = ''] = key.split('/');
    const resource = (kind === 'McpServer' ? this.#cache.servers : this.#cache.workspaces).get(name);
    const hasProcessors = resource?.kind === 'McpServer' && resource.spec.guardrails?.processors !== undefined;
    const [was, is] = [
      this.#inPolicies.delete(key),
      hasProcessors || (resource !== undefined && isContained(resource)),
    ];
    if (is) this.#inPolicies.add(key);
    if (was || is) this.#addPart('access');
  }

  #installChanged(key: string, { configuration, gateways }: ReconcileContext): void {
    switch (key) {
      case `Secret/${TABLE_SECRET.name}`:
        return this.#addPart('table');
      case `NetworkPolicy/${GATEWAY.service}`:
      case `NetworkPolicy/${OPERATOR_NAME}`:
      case `NetworkPolicy/${DNS_POLICY}`:
      case `Secret/${MEMORY_SECRET}`:
      case `IngressRoute/${GATEWAY.service}`:
      case `Ingress/${GATEWAY.service}`:
        return this.#addPart('access');
      case `HTTPRoute/${GATEWAY.service}`:
        // Each resource's status says whether the Gateway has accepted this route.
        this.#addResources();
        return this.#addPart('access');
      case `Secret/${STORE_KEY.name}`:
        return this.#addPart('store');
      case `Secret/${OUTBOUND_NAME}`:
      case `ConfigMap/${OUTBOUND_NAME}`:
        return this.#addPart('outbound');
      case `NetworkPolicy/${EGRESS.service}`:
      case `Deployment/${EGRESS.service}`:
      case `Service/${EGRESS.service}`:
      case `Service/${GATEWAY.service}`:
        for (const resource of egressUsers(this.#cache)) this.#add(keyOf(resource));
        return this.#addPart('egress');
      case `EndpointSlice/${GATEWAY.service}`:
        return gateways.follow(this.#cache.endpointSlices.of(GATEWAY.service));
      case `ConfigMap/${SETTINGS_NAME}`:
        configuration.update(this.#cache.children.ConfigMap.get(SETTINGS_NAME)?.data);
        this.#addPart('settings');
        return this.#addEverything();
    }
  }

  #recountGrants(): void {
    this.#recount ??= setTimeout(() => {
      this.#recount = undefined;
      for (const workspace of this.#cache.workspaces.list()) this.#add(keyOf(workspace));
    }, RECOUNT_MS);
  }

  /** Queues the servers with `isolation: pod`, because their instances follow the workspaces' grants. */
  #addIsolated(): void {
    for (const server of this.#cache.servers.list()) if (server.spec.isolation === 'pod') this.#add(keyOf(server));
  }

  #resources(): string[] {
    return [...this.#cache.servers.list(), ...this.#cache.workspaces.list()].map(keyOf);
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
    this.#addPart('outbound');
    this.#addPart('egress');
    this.#addPart('store');
    this.#addResources();
  }
}
