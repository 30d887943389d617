// Finds out whether a server's refusal is a demand for OAuth, and whether anyone could log in to it.
import type { ServerRoute } from '../../../routes/table.ts';
import type { Connections } from '../connections.ts';
import { NO_OAUTH, discover, type Hints } from './discovery.ts';
import { identityFault } from './client-identity.ts';
import { OAuthFailure } from './requests.ts';

const KEPT_MS = { usual: 5 * 60_000, failing: 5000 };
const NO_STORE = "logins to it need Cortex's store; apply the CRDs with: kubectl apply -k manifests/cluster";

export class Examination {
  /** Why nobody can log in, as of the last examination. */
  fault: OAuthFailure | undefined;
  readonly #connections: Connections;
  #last: { revision: string; until: number; verdict: Promise<boolean> } | undefined;
  /** The revision of the route that was last examined to the end. */
  #examined: string | undefined;

  constructor(connections: Connections) {
    this.#connections = connections;
  }

  /** Whether this revision is being examined for the first time. */
  isFirst({ revision }: ServerRoute): boolean {
    return this.#last?.revision === revision && this.#examined !== revision;
  }

  wantsLogin(route: ServerRoute, hints: Hints | undefined): Promise<boolean> {
    const { revision } = route;
    if (this.#last?.revision === revision && this.#last.until > Date.now()) return this.#last.verdict;
    const verdict = this.#faultOf(route, hints).then((fault) => {
      const wanted = route.oauth !== undefined || fault?.refusal !== NO_OAUTH;
      if (this.#last !== last) return wanted;
      [this.fault, this.#examined] = [fault, revision];
      last.until = Date.now() + (fault ? KEPT_MS.failing : KEPT_MS.usual);
      return wanted;
    });
    const last = (this.#last = { revision, until: Infinity, verdict });
    return verdict;
  }

  async #faultOf(route: ServerRoute, hints: Hints | undefined): Promise<OAuthFailure | undefined> {
    const { store } = this.#connections;
    try {
      const provider = await discover(route, this.#connections, hints);
      await store.loaded;
      return store.state === 'missing'
        ? new OAuthFailure(NO_STORE)
        : identityFault(route, provider, this.#connections.origin());
    } catch (error) {
      return error instanceof OAuthFailure ? error : new OAuthFailure((error as Error).message);
    }
  }
}
