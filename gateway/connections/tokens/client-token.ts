// Cortex's own token at a server, for client credentials. Each replica gets its own, and stores none.
import type { Challenge } from '../../../mcp/client/challenge.ts';
import { UpstreamFailure } from '../../../mcp/client/failure.ts';
import type { RpcError } from '../../../mcp/protocol/errors.ts';
import type { ServerRoute } from '../../../routes/table.ts';
import type { TokenSource } from './bearer.ts';
import type { Connections } from '../connections.ts';
import { MAX_SCOPE_LENGTH, discover, joinScopes, type Discovered } from '../provider/discovery.ts';
import { askAsClient } from '../provider/grants.ts';
import type { Tokens } from '../records.ts';

/** The provider is not asked again this soon after a failure, or after a token that replaced a refused one. */
const REST_MS = 5000;

export class ClientToken implements TokenSource {
  readonly #route: ServerRoute;
  readonly #connections: Connections;
  #provider: Discovered | undefined;
  #moreScopes: string | undefined;
  #tokens: Tokens | undefined;
  #asking: Promise<string> | undefined;
  #replacedAt = 0;

  constructor(route: ServerRoute, connections: Connections) {
    this.#route = route;
    this.#connections = connections;
  }

  token(): string | Promise<string> {
    const tokens = this.#tokens;
    if (tokens && (tokens.dueAt ?? Infinity) > Date.now()) return tokens.access;
    this.#asking ??= this.#ask();
    // The token in hand serves while it lasts, so an outage of the provider does not stop calls at once.
    if (!tokens || (tokens.expiresAt ?? 0) <= Date.now()) return this.#asking;
    this.#asking.catch(() => {});
    return tokens.access;
  }

  async replace(refused: string, { status, scope }: Challenge): Promise<boolean> {
    if (this.#tokens?.access === refused) {
      const wider = joinScopes(this.#moreScopes, scope) ?? '';
      const widens =
        !this.#route.oauth?.scopes && wider !== (this.#moreScopes ?? '') && wider.length <= MAX_SCOPE_LENGTH;
      if (status === 403 ? !widens : Date.now() - this.#replacedAt < REST_MS) return false;
      if (status === 403) this.#moreScopes = wider;
      [this.#tokens, this.#replacedAt] = [undefined, Date.now()];
    }
    return (await this.token()) !== refused;
  }

  refusal({ status }: Challenge): RpcError {
    const what = status === 403 ? "wants scopes that Cortex's own token lacks" : "refused Cortex's own token";
    return new UpstreamFailure('Unauthorized', `the server ${what}; see spec.oauth`);
  }

  async #ask(): Promise<string> {
    try {
      const provider = (this.#provider ??= await discover(this.#route, this.#connections));
      const asker = { agent: this.#connections.agent, oauth: this.#route.oauth };
      this.#tokens = await askAsClient({ ...provider, scope: joinScopes(provider.scope, this.#moreScopes) }, asker);
      this.#asking = undefined;
      return this.#tokens.access;
    } catch (error) {
      this.#provider = undefined;
      setTimeout(() => (this.#asking = undefined), REST_MS).unref();
      throw error;
    }
  }
}
