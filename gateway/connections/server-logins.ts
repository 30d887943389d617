// The OAuth side of one MCP backend: whether the server wants a login, and the upstream of each account that has one.
import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Catalogue } from '../../mcp/client/catalogue/catalogue.ts';
import type { Listing } from '../../mcp/client/catalogue/listing.ts';
import { challengeOf } from '../../mcp/client/challenge.ts';
import { UpstreamFailure } from '../../mcp/client/failure.ts';
import type { EndpointSet } from '../../mcp/client/pool/balancer.ts';
import type { Upstream, UpstreamEvent } from '../../mcp/client/upstream.ts';
import { changeMethodOf } from '../../mcp/protocol/lists.ts';
import type { ServerState } from '../../routes/state.ts';
import type { ServerRoute } from '../../routes/table.ts';
import { AccountUpstream } from './account-upstream.ts';
import { Bearer } from './tokens/bearer.ts';
import { ClientToken } from './tokens/client-token.ts';
import type { Connections } from './connections.ts';
import { Examination } from './provider/examination.ts';
import { loginRequired } from './login-required.ts';
import { LoginToken } from './tokens/login-token.ts';
import { LoginCatalogue } from './login-tool.ts';
import { bindingOf, loginKey, takesLogins, type UpstreamLogin } from './records.ts';

/** What the backend lends to its logins. */
export interface LoginHost {
  route: () => ServerRoute;
  /** The upstream that carries no caller's token. */
  common: Upstream;
  newUpstream: () => Upstream;
  endpoints: () => EndpointSet;
  followEndpoints: () => void;
  announce: (event: UpstreamEvent) => void;
}

/** A server that wants a login is asked this often whether it still does, and sooner while nobody can log in. */
const RECHECK_MS = { usual: 60_000, failing: 10_000 };

export class ServerLogins {
  readonly #host: LoginHost;
  readonly #connections: Connections;
  readonly #examination: Examination;
  readonly #loginList: LoginCatalogue;
  readonly #accounts = new Map<string, AccountUpstream>();
  /** Most accounts have the same lists, so each is kept once. */
  readonly #listings = new LRUCache<string, Listing, Listing>({
    maxSize: 32,
    sizeCalculation: () => 1,
    memoMethod: (_key, _stale, { context }) => context,
  });
  #client: { digest: string; bearer: Bearer } | undefined;
  /** Whether the server lists nothing to a caller who has no login. */
  #closed = false;
  #retired = false;
  #recheck: NodeJS.Timeout | undefined;

  constructor(host: LoginHost, connections: Connections) {
    this.#host = host;
    this.#connections = connections;
    this.#examination = new Examination(connections);
    this.#loginList = new LoginCatalogue(host.route().name);
  }

  /** Whether every call needs a login. Other servers may still demand one for some calls. */
  get required(): boolean {
    const route = this.#host.route();
    return takesLogins(route) && (this.#closed || route.oauth !== undefined);
  }

  /** Whether the common upstream's failure is only that it has no login. */
  get awaited(): boolean {
    return this.#closed && this.#host.common.failure?.reason === 'Unauthorized';
  }

  get health(): ServerState['health'] {
    const { common, route } = this.#host;
    if (this.#examination.isFirst(route())) return 'connecting';
    return this.failure ? 'failing' : this.awaited ? 'ready' : common.health;
  }

  get failure(): UpstreamFailure | undefined {
    const { failure } = this.#host.common;
    // The server's own words could quote Cortex's token.
    if (failure && this.#client) return new UpstreamFailure(failure.reason, failure.message);
    if (failure && !this.awaited) return failure;
    return this.required ? this.#examination.fault : undefined;
  }

  /** Follows the route, and returns the endpoints of the common upstream. */
  follow(endpoints: EndpointSet): EndpointSet {
    const route = this.#host.route();
    for (const [id, account] of this.#accounts) {
      if (!takesLogins(route) || account.token.key !== loginKey(route, id)) this.#drop(id);
      else account.token.route = route;
    }
    for (const account of this.#accounts.values()) account.followEndpoints();
    if (route.oauth?.grant !== 'clientCredentials') {
      this.#client = undefined;
      this.#host.common.around = takesLogins(route) ? this.#withoutLogin : undefined;
      return endpoints;
    }
    const digest = hash('sha256', JSON.stringify([bindingOf(route), route.oauth]));
    if (this.#client?.digest !== digest)
      this.#client = { digest, bearer: new Bearer(new ClientToken(route, this.#connections)) };
    this.#host.common.around = this.#client.bearer.around;
    return this.#client.bearer.authorize(endpoints, ` ${digest}`);
  }

  /** Takes the outcome of the common upstream's reading, and calls `done` when it is known what that means. */
  afterRead(done: () => void): void {
    const [route, { common }] = [this.#host.route(), this.#host];
    if (this.#client) return void this.#client.bearer.readsAgain(common).then((again) => again || done());
    if (!common.failure || !takesLogins(route)) this.#setClosed(false);
    const challenge = challengeOf(common.failure);
    if (!takesLogins(route) || !(challenge ?? route.oauth)) return done();
    void this.#examination.wantsLogin(route, challenge).then((wanted) => {
      if (route.revision === this.#host.route().revision && common.failure?.reason === 'Unauthorized')
        this.#setClosed(wanted);
      done();
    });
  }

  /** The caller's login, if it has one. */
  loginOf(owner: string | undefined): UpstreamLogin | undefined {
    return this.#loginAs(this.#connections.accountOf(owner));
  }

  /** Makes the upstream if this replica has none yet for the account's present login. */
  open(id: string): AccountUpstream | undefined {
    const login = this.#loginAs(id);
    const known = this.#accounts.get(id);
    if (known?.token.id === login?.id || this.#retired) return known;
    this.#drop(id);
    return login && this.#accounts.getOrInsert(id, this.#make(login));
  }

  /** The upstream of the caller's login, if it has one. */
  accountOf(owner: string | undefined): AccountUpstream | undefined {
    return takesLogins(this.#host.route()) ? this.open(this.#connections.accountOf(owner)) : undefined;
  }

  /** What this caller is shown in place of the common lists, if anything. */
  catalogueOf(owner: string): Catalogue | undefined {
    const account = this.#accounts.size > 0 ? this.#accounts.get(this.#connections.accountOf(owner)) : undefined;
    if (account?.listed) return account.upstream.catalogue;
    return this.#closed ? this.#loginList : undefined;
  }

  /** Set while the caller's own lists are being read for the first time. */
  startingFor(owner: string): Promise<void> | undefined {
    const { store } = this.#connections;
    if (store.state === 'loading' && this.required) return store.loaded.then(() => this.startingFor(owner));
    return this.accountOf(owner)?.use();
  }

  /** An account has logged in or out. Its lists are read at once, so that its clients hear of them. */
  changed(id: string): void {
    void this.open(id)?.use();
  }

  /** The upstream for a request that another replica has passed on. An account's is given once it has been read. */
  async relayed(id: string): Promise<Upstream | undefined> {
    const account = this.open(id);
    await account?.use();
    return account?.upstream;
  }

  /** The common upstream, and those of the accounts. */
  upstreams(): Upstream[] {
    return [this.#host.common, ...this.#accounts.values().map(({ upstream }) => upstream)];
  }

  /** Resolves when the running calls have ended. */
  async retire(): Promise<void> {
    this.#retired = true;
    clearTimeout(this.#recheck);
    await Promise.all(this.#accounts.values().map((account) => account.retire()));
  }

  async close(): Promise<void> {
    const closing = this.#accounts.values().map(({ upstream }) => upstream.close());
    await Promise.all([...closing, this.retire()]);
  }

  #loginAs(id: string): UpstreamLogin | undefined {
    const route = this.#host.route();
    return takesLogins(route) ? this.#connections.login(loginKey(route, id)) : undefined;
  }

  #make(login: UpstreamLogin): AccountUpstream {
    const [{ route, newUpstream, endpoints, announce }, account] = [this.#host, login.account.id];
    const upstream = newUpstream();
    upstream.catalogue.intern = (kind, listing) => this.#listings.memo(kind + listing.digest, { context: listing });
    // An event with no owner reaches every caller, so only a change passes, which each hears only of its own list.
    upstream.watch((event) => (event.owner !== undefined || !event.unchanged) && announce(event));
    const token = new LoginToken(route(), login, this.#connections);
    return new AccountUpstream({ account, token, upstream, endpoints, changed: this.#listsChanged });
  }

  #drop(id: string): void {
    const account = this.#accounts.get(id);
    if (!account) return;
    this.#accounts.delete(id);
    void account.retire();
    this.#listsChanged();
  }

  /** A closed server's sessions are not kept warm, since each try would only be refused. */
  #setClosed(closed: boolean): void {
    const { common, followEndpoints } = this.#host;
    clearTimeout(this.#recheck);
    if (closed) {
      common.disconnect();
      common.catalogue.clear();
      this.#recheck = setTimeout(followEndpoints, this.failure ? RECHECK_MS.failing : RECHECK_MS.usual).unref();
    }
    if (closed === this.#closed) return;
    this.#closed = closed;
    this.#listsChanged();
  }

  readonly #listsChanged = (): void =>
    this.#host.announce({ owner: undefined, notification: { method: changeMethodOf('tools'), params: {} } });

  /** Some servers list their tools to anyone, and demand a login only for a call. */
  readonly #withoutLogin: Upstream['around'] = (send) => {
    if (this.required) return Promise.reject(loginRequired());
    return send().catch(async (error: unknown) => {
      const challenge = challengeOf(error);
      const wanted = challenge && (await this.#examination.wantsLogin(this.#host.route(), challenge));
      throw wanted ? loginRequired({ ...challenge, status: 401 }) : error;
    });
  };
}
