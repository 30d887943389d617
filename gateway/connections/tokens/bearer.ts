// Makes an upstream send a token with every request, and decides what follows when the server refuses it.
import type { Dispatcher } from 'undici';
import type { RawObject } from '../../../json/raw.ts';
import { challengeOf, type Challenge } from '../../../mcp/client/challenge.ts';
import { UpstreamFailure } from '../../../mcp/client/failure.ts';
import type { EndpointSet } from '../../../mcp/client/pool/balancer.ts';
import type { PoolOptions } from '../../../mcp/client/pool/session-pool.ts';
import type { HttpEndpoint } from '../../../mcp/client/transport/http/exchange.ts';
import type { Upstream } from '../../../mcp/client/upstream.ts';
import type { Call } from '../../../mcp/protocol/call.ts';
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import { methodOf } from '../../../mcp/protocol/methods.ts';
import { OAuthFailure } from '../provider/requests.ts';
import { errorWithout, resultWithout } from './quoted-token.ts';

export interface TokenSource {
  /** The token to send now. It is a promise only while the token is being renewed. */
  token(): string | Promise<string>;
  /** Resolves to whether there is now another token than the one that the server has refused. */
  replace(refused: string, challenge: Challenge): Promise<boolean>;
  /** The error for a refusal that no other token can mend. */
  refusal(challenge: Challenge): RpcError;
}

export function mapEndpoints(
  pools: Map<string, PoolOptions>,
  change: (endpoint: HttpEndpoint) => Partial<HttpEndpoint>,
  keySuffix = '',
): Map<string, PoolOptions> {
  const changed = ({ address, ...rest }: PoolOptions): PoolOptions =>
    address.transport === 'stdio'
      ? { ...rest, address }
      : { ...rest, address: { ...address, endpoint: { ...address.endpoint, ...change(address.endpoint) } } };
  return new Map(pools.entries().map(([key, options]) => [key + keySuffix, changed(options)]));
}

export class Bearer {
  readonly #source: TokenSource;
  #lastSent = '';
  /** A token with which the server has refused a harmless request too. */
  #void: string | undefined;

  constructor(source: TokenSource) {
    this.#source = source;
  }

  /** Other replicas are sent no token, since each has the store. */
  authorize(endpoints: EndpointSet, keySuffix?: string): EndpointSet {
    const change = ({ dispatcher }: HttpEndpoint) => ({ dispatcher: dispatcher.compose(this.#interceptor) });
    return { ...endpoints, direct: mapEndpoints(endpoints.direct, change, keySuffix) };
  }

  /** Resolves to whether the lists are being read again, with another token than the one that was refused. */
  async readsAgain(upstream: Upstream): Promise<boolean> {
    const challenge = challengeOf(upstream.failure);
    const replaced = challenge && (await this.#source.replace(this.#lastSent, challenge).catch(() => false));
    if (replaced) upstream.refresher.refresh();
    return replaced === true;
  }

  readonly around = async (send: () => Promise<RawObject>, call: Call, resent = false): Promise<RawObject> => {
    const due = this.#source.token();
    const token = typeof due === 'string' ? due : await call.cancellation.race(due);
    try {
      return resultWithout(token, await send());
    } catch (error) {
      const challenge = challengeOf(error);
      if (!challenge) throw errorWithout(token, error);
      if (challenge.general) this.#void = token;
      if (resent || !(await call.cancellation.race(this.#source.replace(token, challenge))))
        throw this.#source.refusal(challenge);
      // A tool could pass on the refusal of an API that it has called, after it has done part of its work.
      if (token === this.#void || methodOf(call.method).repeatable) return this.around(send, call, true);
      const message = 'it refused the token for this call, which may have run in part. Cortex now has a new token';
      throw new RpcError(CODE.unavailable, message, { reason: 'Unauthorized' });
    }
  };

  readonly #interceptor: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) => {
    const send = (token: string): boolean => {
      const headers = { ...(options.headers as Record<string, string>), authorization: `Bearer ${token}` };
      this.#lastSent = token;
      return dispatch({ ...options, headers }, handler);
    };
    const due = this.#source.token();
    if (typeof due === 'string') return send(due);
    due.then(send).catch((error: Error) => {
      const failure = error instanceof UpstreamFailure ? error : new OAuthFailure(error.message);
      handler.onResponseError?.(undefined as never, failure);
    });
    return true;
  };
}
