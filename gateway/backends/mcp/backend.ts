// One entry of the route table, alive: its upstream, what it offers, and its sleep.
import { parseExact } from '../../../json/exact.ts';
import type { RawObject } from '../../../json/raw.ts';
import type { Call } from '../../../mcp/protocol/call.ts';
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import type { Listing } from '../../../mcp/client/catalogue/listing.ts';
import type { ListKind } from '../../../mcp/protocol/lists.ts';
import { Upstream } from '../../../mcp/client/upstream.ts';
import type { UpstreamFailure } from '../../../mcp/client/failure.ts';
import { unpackCatalogue } from '../../../routes/state.ts';
import type { ServerRoute } from '../../../routes/table.ts';
import type { Logger } from '../../../telemetry/log.ts';
import { Activity } from './activity.ts';
import { LocalProgram, programOf } from './local-program.ts';
import type { Network } from './endpoints.ts';
import { ExposedList } from '../../catalogue/exposed-list.ts';

export interface Dependencies {
  log: Logger;
  network: Network;
  operatorPresent: () => boolean;
  servers: Map<string, Server>;
  uidOf: (workspace: string | undefined) => string | undefined;
  /** Something that its state reports may have changed. */
  changed: (server: Server) => void;
}

export class Server {
  route: ServerRoute;
  readonly upstream: Upstream;
  readonly activity: Activity;
  readonly #around: Dependencies;
  readonly #log: Logger;
  #offers = new WeakMap<Listing, ExposedList>();
  #program: LocalProgram | undefined;
  /** The last revision under which the server was tried. */
  #tried: string | undefined;
  #over = false;

  constructor(route: ServerRoute, around: Dependencies) {
    this.route = route;
    this.#around = around;
    this.#log = around.log.child({ server: route.name });
    this.activity = new Activity(() => around.changed(this));
    this.upstream = new Upstream(route.name, this.#log);
    this.upstream.onRead = () => around.changed(this);
    this.#restartProgram();
    this.place();
    void this.#check();
  }

  get name(): string {
    return this.route.name;
  }

  get health(): Upstream['health'] {
    if (this.route.asleep) return this.upstream.catalogue.description || this.route.instanceOf ? 'ready' : 'connecting';
    return this.#tried === this.route.revision ? this.upstream.health : 'connecting';
  }

  update(route: ServerRoute): void {
    const before = this.route;
    const differs = (key: keyof ServerRoute): boolean => JSON.stringify(before[key]) !== JSON.stringify(route[key]);
    this.route = route;
    if (differs('tools')) this.#offers = new WeakMap();
    if (differs('target')) this.#restartProgram();
    this.place();
    if (before.asleep && !route.asleep) this.activity.wake();
    if (differs('revision') || differs('headers')) void this.#check();
    if (differs('revision') || differs('asleep')) this.#around.changed(this);
  }

  /** Follows the endpoints. A server that falls asleep keeps its sessions until its pods go, for calls on their way. */
  place(): void {
    if (this.#over) return;
    const placement = this.#around.network.placement(
      () => this.route,
      (line) => this.#log.debug(line),
    );
    const absent = this.#program ? !this.#program.listening : this.route.asleep && placement.direct.size === 0;
    if (absent) this.upstream.rest();
    else this.upstream.place(placement);
  }

  /** Takes the operator's copy of the catalogue, unless the server itself has spoken. Returns whether it did. */
  restore(packed: string): boolean {
    const { health, catalogue } = this.upstream;
    if (health !== 'connecting' && !(this.route.asleep && !catalogue.description)) return false;
    catalogue.restore(parseExact(unpackCatalogue(packed)));
    this.#around.changed(this);
    return true;
  }

  /** With `isolation: pod`, the workspace's own pod of this server, if it has a route. */
  serving(workspace: string | undefined): Server {
    return (this.route.isolation === 'pod' && this.#around.servers.get(`${this.name}.${workspace}`)) || this;
  }

  /** Whether the workspace's own session has a list that differs from the shared one. */
  varies(kind: ListKind, workspace: string | undefined): boolean {
    return workspace !== undefined && this.serving(workspace).upstream.catalogue.varies(kind, workspace);
  }

  offer(kind: ListKind, workspace?: string): ExposedList {
    const source = this.varies(kind, workspace) ? this.serving(workspace) : this;
    const listing = source.upstream.catalogue.list(kind, workspace);
    let offer = this.#offers.get(listing);
    // The empty listing is one object for all kinds.
    if (offer?.kind !== kind) this.#offers.set(listing, (offer = new ExposedList(this.route, kind, listing)));
    return offer;
  }

  call(call: Call): Promise<RawObject> {
    const { isolation, target } = this.route;
    const serving = this.serving(call.workspace);
    if (serving === this && isolation === 'pod' && target.kind === 'pods') {
      throw new RpcError(CODE.unavailable, 'the operator has not yet made a pod of it for this workspace');
    }
    return serving.#call({ ...call, workspaceUid: this.#around.uidOf(call.workspace) });
  }

  async #call(call: Call): Promise<RawObject> {
    while (this.route.asleep && !this.#over) await this.activity.hold(call.cancellation, this.#around.operatorPresent);
    this.activity.began();
    if (call.params.requestState !== undefined) this.activity.answered(call.params.requestState);
    try {
      const result = await this.upstream.call(call);
      if (call.method === 'resources/subscribe') this.activity.subscribed(call.cancellation);
      if (result.has('requestState')) this.activity.asked(result.get('requestState'), call.cancellation);
      return result;
    } finally {
      this.activity.ended();
    }
  }

  /** Lets running calls end first. */
  async retire(): Promise<void> {
    this.#over = true;
    this.activity.wake();
    await this.upstream.retire();
    await this.#program?.stop();
  }

  async close(): Promise<void> {
    this.#over = true;
    await Promise.all([this.upstream.close(), this.#program?.stop()]);
  }

  async #check(): Promise<void> {
    const { revision } = this.route;
    await this.upstream.recheck();
    if (revision !== this.route.revision) return;
    this.#tried = revision;
    this.#around.changed(this);
  }

  #restartProgram(): void {
    const { target } = this.route;
    const earlier = this.#program?.stop();
    this.#program = undefined;
    if (target.kind !== 'url' || !target.program) return;
    const events = {
      listening: () => this.place(),
      output: (line: string) => this.#log.debug(line),
      failed: (failure: UpstreamFailure) => {
        this.place();
        this.upstream.fail(failure);
      },
    };
    this.#program = new LocalProgram(
      { program: programOf(target.program), port: Number(new URL(target.url).port || 80) },
      events,
      earlier,
    );
  }
}
