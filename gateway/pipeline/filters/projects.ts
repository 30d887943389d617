// A modern client has no session to tell its windows apart. At a server that keeps the roots which it is first given,
// the client is asked for its roots with each call, and each set of roots counts as a window.
import { hash } from 'node:crypto';
import { isLegacy, type Call } from '../../../mcp/protocol/call.ts';
import { methodOf } from '../../../mcp/protocol/methods.ts';
import { windowOwner } from '../../../mcp/protocol/owner.ts';
import type { Backend } from '../../backends/backend.ts';
import { askForRoots, rootsIn } from '../ask-roots.ts';
import type { CallContext, Filter } from '../context.ts';

const digestOf = (roots: unknown[]): string => hash('sha256', JSON.stringify(roots)).slice(0, 22);

export class Projects {
  /** By owner, the roots that its shared process was given in the very call which showed that the server keeps them. */
  readonly #given = new WeakMap<Backend, Map<string, string>>();
  readonly #switched: (backend: Backend, owner: string) => void;

  /** `switched` is called when a caller's lists at a backend have become those of another owner. */
  constructor(switched: (backend: Backend, owner: string) => void) {
    this.#switched = switched;
  }

  readonly filter: Filter = (context, next) => {
    const { granted, backend, call } = context;
    if (isLegacy(call.client)) return next();
    // A method that cannot be answered with a question goes where the caller's last call went.
    if (!methodOf(call.method).mayAsk) {
      call.owner = context.ownerOfTask ?? granted.ownerAt(backend);
      return next();
    }
    if (backend.keepsRoots) return this.#enter(context).then(next);
    if (call.client.capabilities.roots) this.#noteRoots(call, backend, granted.owner);
    return next();
  };

  #noteRoots(call: Call, backend: Backend, owner: string): void {
    const { ask } = call;
    call.ask =
      ask &&
      (async (question, withdrawn) => {
        const answer = await ask(question, withdrawn);
        if (question.method === 'roots/list')
          this.#given.getOrInsert(backend, new Map()).set(owner, digestOf(rootsIn(answer)));
        return answer;
      });
  }

  async #enter({ granted, backend, call }: CallContext): Promise<void> {
    const roots = call.client.capabilities.roots ? await askForRoots(call) : [];
    const digest = digestOf(roots);
    if (this.#given.get(backend)?.get(granted.owner) !== digest)
      [call.owner, call.roots] = [windowOwner(granted.owner, digest), roots];
    const owner = call.owner ?? granted.owner;
    if (granted.follow(backend, owner)) this.#switched(backend, owner);
  }
}
