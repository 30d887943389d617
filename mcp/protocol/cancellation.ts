// An AbortController without the EventTarget, which would be a tenth of the cost of a call.
import { CODE, RpcError } from './errors.ts';

type Listener = (reason: RpcError) => void;

export class Cancellation {
  reason: RpcError | undefined;
  #listeners: Listener[] = [];

  cancel(reason: RpcError = new RpcError(CODE.cancelled, 'The call was cancelled')): void {
    if (this.reason) return;
    this.reason = reason;
    for (const listener of this.#listeners.splice(0)) listener(reason);
  }

  /** Runs the listener at once when already cancelled. */
  on(listener: Listener): void {
    if (this.reason) listener(this.reason);
    else this.#listeners.push(listener);
  }

  off(listener: Listener): void {
    const at = this.#listeners.indexOf(listener);
    if (at >= 0) this.#listeners.splice(at, 1);
  }

  /** Stops waiting for work that others may be waiting for too. */
  race<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.on(reject);
      work.then(resolve, reject).finally(() => this.off(reject));
    });
  }

  async sleep(ms: number): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    using _timer = setTimeout(resolve, ms);
    await this.race(promise);
  }
}
