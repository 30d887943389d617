// Remembers that a server has turned a caller away for want of room, so that its status can say so.
import { isObject } from '../../../json/exact.ts';
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import type { ServerState } from '../../../routes/state.ts';

const REMEMBERED_MS = 2 * 60_000;

export class Fullness {
  state: ServerState['full'];
  readonly #changed: () => void;
  #timer: NodeJS.Timeout | undefined;

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  /** `workspace` is set when the pod is that workspace's own. */
  note(error: unknown, workspace: string | undefined): void {
    const limit =
      error instanceof RpcError && error.code === CODE.overloaded && isObject(error.data) && error.data.limit;
    if (limit !== 'memory' && limit !== 'processes') return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.forget(), REMEMBERED_MS).unref();
    if (this.state?.limit === limit) return;
    this.state = { limit, workspace };
    this.#changed();
  }

  forget(): void {
    if (!this.state) return;
    this.state = undefined;
    this.#changed();
  }
}
