// One server as one account sees it. The account has an upstream of its own, so it shares no session and no list.
import { challengeOf, type Challenge } from '../../mcp/client/challenge.ts';
import type { EndpointSet } from '../../mcp/client/pool/balancer.ts';
import type { HttpEndpoint } from '../../mcp/client/transport/http/exchange.ts';
import type { Upstream } from '../../mcp/client/upstream.ts';
import { LIMITS } from '../../mcp/protocol/limits.ts';
import { Bearer, mapEndpoints } from './tokens/bearer.ts';
import type { LoginToken } from './tokens/login-token.ts';

/** Tells another replica whose upstream a request is for. */
export const ACCOUNT_HEADER = 'x-cortex-account';

export interface AccountParts {
  account: string;
  token: LoginToken;
  upstream: Upstream;
  endpoints: () => EndpointSet;
  /** What the account's callers are shown may have changed. */
  changed: () => void;
}

export class AccountUpstream {
  readonly token: LoginToken;
  readonly upstream: Upstream;
  /** Set while the server refuses to list its tools to this login. */
  refusal: Challenge | undefined;
  readonly #parts: AccountParts;
  readonly #bearer: Bearer;
  /** Set from when the sessions are opened until the lists have been read or refused. */
  #reading: PromiseWithResolvers<void> | undefined;
  /** Set while the sessions are open. */
  #idle: NodeJS.Timeout | undefined;
  #wasListed = false;
  #running = 0;
  #retired = false;

  constructor(parts: AccountParts) {
    this.#parts = parts;
    this.token = parts.token;
    this.upstream = parts.upstream;
    this.#bearer = new Bearer(parts.token);
    this.upstream.onRead = () => void this.#read();
    this.upstream.around = async (send, call) => {
      void this.use();
      this.#running++;
      try {
        const result = await this.#bearer.around(send, call);
        if (call.method === 'resources/subscribe') {
          this.#running++;
          call.cancellation.on(() => this.#running--);
        }
        return result;
      } finally {
        this.#running--;
      }
    };
  }

  /** Whether the account's own lists are known. */
  get listed(): boolean {
    return !this.refusal && this.upstream.catalogue.description !== undefined;
  }

  /** Opens the sessions if they were closed. The promise, if any, is that of lists which are not known yet. */
  use(): Promise<void> | undefined {
    if (this.#retired) return undefined;
    if (this.#idle) this.#idle.refresh();
    else {
      this.#idle = setTimeout(() => (this.#running > 0 ? this.#idle?.refresh() : this.#rest()), LIMITS.idleSessionMs);
      this.#idle.unref();
      this.#reading ??= Promise.withResolvers();
      this.followEndpoints();
    }
    return this.listed ? undefined : this.#reading?.promise;
  }

  followEndpoints(): void {
    if (!this.#idle) return;
    const { direct, replicas } = this.#bearer.authorize(this.#parts.endpoints());
    const named = (relay: HttpEndpoint): Partial<HttpEndpoint> => ({
      headers: (...whose) => ({ ...relay.headers(...whose), [ACCOUNT_HEADER]: this.#parts.account }),
    });
    const relays = replicas && { ...replicas, relays: mapEndpoints(replicas.relays, named) };
    this.upstream.setEndpoints({ direct, replicas: relays });
  }

  retire(): Promise<void> {
    this.#retired = true;
    this.#rest();
    this.#reading?.resolve();
    return this.upstream.retire();
  }

  /** The lists are kept, and nothing more is sent in the account's name until it is used again. */
  #rest(): void {
    clearTimeout(this.#idle);
    this.#idle = undefined;
    this.upstream.disconnect();
  }

  async #read(): Promise<void> {
    if (await this.#bearer.readsAgain(this.upstream)) return;
    this.refusal = challengeOf(this.upstream.failure);
    if (this.refusal) this.#rest();
    if (this.#wasListed !== this.listed) this.#parts.changed();
    this.#wasListed = this.listed;
    this.#reading?.resolve();
    this.#reading = undefined;
  }
}
