// An MCP server as a backend. It follows its route and its pods, and holds calls while the server sleeps.
import { parseExact } from '../../../json/exact.ts';
import type { RawObject } from '../../../json/raw.ts';
import type { Catalogue } from '../../../mcp/client/catalogue/catalogue.ts';
import type { Continuity } from '../../../mcp/client/continuity.ts';
import type { UpstreamFailure } from '../../../mcp/client/failure.ts';
import { Upstream } from '../../../mcp/client/upstream.ts';
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import { groupOf } from '../../../mcp/protocol/owner.ts';
import { traced } from '../../../mcp/trace.ts';
import { unpackCatalogue } from '../../../routes/state.ts';
import type { ServerRoute } from '../../../routes/table.ts';
import { LastLines } from '../../../telemetry/last-lines.ts';
import type { Logger } from '../../../telemetry/log.ts';
import { ServerLogins } from '../../connections/server-logins.ts';
import type { CallContext } from '../../pipeline/context.ts';
import { naming, type BackendHost, type ServerBackend } from '../backend.ts';
import { maskFor } from '../mask.ts';
import { Activity } from './activity.ts';
import { addressOf, type Network } from './endpoints.ts';
import { Fullness } from './fullness.ts';
import { LocalProgram, programOf } from './local-program.ts';

const MAX_LOGGED_NOTES = 500;

export class McpBackend implements ServerBackend {
  readonly name: string;
  readonly upstream: Upstream;
  readonly catalogue: Catalogue;
  readonly logins: ServerLogins;
  route: ServerRoute;
  readonly #host: BackendHost;
  readonly #network: Network;
  readonly #activity: Activity;
  readonly #fullness = new Fullness(() => this.#host.changed(this));
  readonly #log: Logger;
  readonly #logged = new Set<string>();
  readonly #output = new LastLines();
  readonly #printed = (line: string): void => {
    this.#output.add(line);
    this.#log.debug(line);
  };
  #program: LocalProgram | undefined;
  /** The last revision of the route under which the server was tried. */
  #tried: string | undefined;
  #retired = false;
  readonly #firstTry = Promise.withResolvers<void>();
  starting: Promise<void> | undefined = this.#firstTry.promise;

  constructor(route: ServerRoute, host: BackendHost, network: Network, continuity: Continuity) {
    this.name = route.name;
    this.route = route;
    this.#host = host;
    this.#network = network;
    this.#log = host.log.child({ server: route.name });
    this.#activity = new Activity(
      () => host.changed(this),
      (taskId) => host.taskEnded(route.name, taskId),
    );
    this.upstream = new Upstream(route.name, this.#log, continuity);
    this.catalogue = this.upstream.catalogue;
    this.logins = new ServerLogins(
      {
        route: () => this.route,
        common: this.upstream,
        newUpstream: () => Object.assign(new Upstream(route.name, this.#log, continuity), { isOpen: host.isOpen }),
        endpoints: () => network.endpointSet(() => this.route, this.#printed),
        followEndpoints: () => this.followEndpoints(),
        announce: (event) => host.announce(this, event),
      },
      host.connections,
    );
    this.upstream.onRead = () =>
      this.logins.afterRead(() => {
        this.#endStart();
        host.changed(this);
      });
    this.upstream.isOpen = host.isOpen;
    this.upstream.watch((event) => host.announce(this, event));
    this.#restartProgram();
    this.followEndpoints();
    void this.#check();
  }

  get failure(): UpstreamFailure | undefined {
    return this.logins.failure;
  }

  get keepsRoots(): boolean {
    return this.logins.upstreams().some(({ keepsRoots }) => keepsRoots);
  }

  get health(): ServerBackend['health'] {
    if (this.route.asleep) return this.catalogue.description || this.route.instanceOf ? 'ready' : 'connecting';
    return this.#tried === this.route.revision ? this.logins.health : 'connecting';
  }

  usage(): ReturnType<ServerBackend['usage']> {
    const endpoints = this.upstream.connected.map(addressOf).sort();
    return { endpoints, full: this.#fullness.state, ...this.#activity.report(this.route.asleep ?? false) };
  }

  async output(): Promise<string[]> {
    return this.route.target.kind === 'pods' ? this.#network.outputOf(this.route) : this.#output.lines;
  }

  catalogueOf(owner: string): Catalogue {
    return this.#instanceFor(owner).catalogue;
  }

  settled(owner: string): Promise<void> {
    return this.#upstreamFor(owner).refresher.settled(owner);
  }

  noted(notes: string[]): void {
    for (const note of notes) {
      if (this.#logged.size >= MAX_LOGGED_NOTES || this.#logged.has(note)) continue;
      this.#logged.add(note);
      this.#log.warn(maskFor(this.route)(note));
    }
  }

  async call({ call, record }: CallContext): Promise<RawObject> {
    const { isolation, target } = this.route;
    const instance = this.#instanceFor(call.owner);
    const activity = instance.#activity;
    call.meta = traced(call, record.dispatch(target.kind === 'stdio' ? 'stdio' : target.transport));
    try {
      if (instance === this && isolation === 'pod' && target.kind === 'pods') {
        throw new RpcError(CODE.unavailable, 'the operator has not yet made a pod of it for this workspace');
      }
      while (instance.route.asleep && !instance.#retired)
        await activity.hold(call.cancellation, this.#host.operatorPresent);
      return await activity.during(call, () => this.#upstreamFor(call.owner).call(call));
    } catch (error) {
      this.#fullness.note(error, instance.route.instanceOf?.workspace);
      throw naming(this, error);
    }
  }

  update(route: ServerRoute): void {
    const before = this.route;
    const differs = (key: keyof ServerRoute): boolean => JSON.stringify(before[key]) !== JSON.stringify(route[key]);
    this.route = route;
    if (differs('revision')) this.#fullness.forget();
    if (differs('target')) this.#restartProgram();
    this.followEndpoints();
    if (before.asleep && !route.asleep) this.#activity.wake();
    if (differs('revision') || differs('headers') || differs('oauth')) void this.#check();
    if (differs('revision') || differs('asleep')) this.#host.changed(this);
  }

  /** A server that falls asleep keeps its sessions until its pods go, because calls may still be on their way. */
  followEndpoints(): void {
    if (this.#retired) return;
    if (this.route.asleep) this.#endStart();
    const endpoints = this.logins.follow(this.#network.endpointSet(() => this.route, this.#printed));
    const absent = this.#program ? !this.#program.listening : this.route.asleep && endpoints.direct.size === 0;
    if (absent) this.upstream.disconnect();
    else this.upstream.setEndpoints(endpoints);
  }

  /** Takes the operator's copy of the catalogue, unless the server itself has answered. Returns whether it did. */
  restore(packed: string): boolean {
    if (this.upstream.health !== 'connecting' && !(this.route.asleep && !this.catalogue.description)) return false;
    this.catalogue.restore(parseExact(unpackCatalogue(packed)));
    this.#endStart();
    this.#host.changed(this);
    return true;
  }

  release(owner: string, uid: string | undefined): void {
    for (const upstream of this.logins.upstreams()) upstream.release(owner, uid);
  }

  /** Another replica has given a caller this task's outcome. */
  closeTask(taskId: string): void {
    this.#activity.tasks.close(taskId);
  }

  endSessions(owner: string): void {
    for (const upstream of this.logins.upstreams()) upstream.endSessions(owner);
  }

  async retire(): Promise<void> {
    this.#retired = true;
    this.#endStart();
    this.#activity.wake();
    await Promise.all([this.upstream.retire(), this.logins.retire()]);
    await this.#program?.stop();
  }

  async close(): Promise<void> {
    this.#retired = true;
    this.#endStart();
    await Promise.all([this.upstream.close(), this.logins.close(), this.#program?.stop()]);
  }

  /** With `isolation: pod`, each workspace's pod of this server has a route and a backend of its own. */
  #instanceFor(owner: string | undefined): McpBackend {
    const instance = this.route.isolation === 'pod' && this.#host.backends.get(`${this.name}.${groupOf(owner ?? '')}`);
    return instance instanceof McpBackend ? instance : this;
  }

  #upstreamFor(owner: string | undefined): Upstream {
    return this.logins.accountOf(owner)?.upstream ?? this.#instanceFor(owner).upstream;
  }

  #endStart(): void {
    this.starting = undefined;
    this.#firstTry.resolve();
  }

  async #check(): Promise<void> {
    const { revision } = this.route;
    await this.upstream.refresher.refreshAndWait();
    if (revision !== this.route.revision) return;
    this.#tried = revision;
    this.#host.changed(this);
  }

  #restartProgram(): void {
    const { target } = this.route;
    const earlier = this.#program?.stop();
    this.#program = undefined;
    if (target.kind !== 'url' || !target.program) return;
    const events = {
      listening: () => this.followEndpoints(),
      output: this.#printed,
      failed: (failure: UpstreamFailure) => {
        this.followEndpoints();
        this.upstream.setHealth(failure);
      },
    };
    const listener = { program: programOf(target.program), port: Number(new URL(target.url).port || 80) };
    this.#program = new LocalProgram(listener, events, earlier);
  }
}
