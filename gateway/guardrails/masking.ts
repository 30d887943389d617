// Redacts a server's notifications, requests and errors, and delivers them in the order in which they were sent.
import type { Call, Notification } from '../../mcp/protocol/call.ts';
import { CODE, RpcError } from '../../mcp/protocol/errors.ts';
import { isExtension } from '../../mcp/protocol/methods.ts';
import type { Guard } from './guard.ts';
import type { Source } from './verdicts.ts';

/** The specification's other notifications hold only what the caller itself has named, such as the URI of a subscription. */
const WITH_TEXT = ['notifications/progress', 'notifications/message'];

/** Serves one call, or one stream of log lines. Messages are checked concurrently, and delivered in order. */
export class Masking {
  readonly #guard: Guard;
  #last: Promise<unknown> = Promise.resolve();

  constructor(guard: Guard) {
    this.#guard = guard;
  }

  /** Resolves once every message so far has been delivered or left out. */
  get settled(): Promise<unknown> {
    return this.#last;
  }

  /** A notification that cannot be checked is dropped, as notifications are when a caller has fallen behind. */
  notify(source: Source, notification: Notification, deliver: Call['notify']): void {
    const { method } = notification;
    const checked =
      WITH_TEXT.includes(method) || isExtension(method) ? this.#guard.mask(source, notification) : undefined;
    void this.#inTurn(checked).then((verdict) => {
      if (!verdict) deliver(notification);
      else if (verdict.kind === 'pass') deliver({ ...notification, params: verdict.params ?? notification.params });
    });
  }

  /** A server's request that cannot be checked is not passed on, and the server is told why. */
  asker(source: Source, ask: NonNullable<Call['ask']>): Call['ask'] {
    return async (request, withdrawn) => {
      const verdict = await this.#inTurn(this.#guard.mask(source, request));
      if (withdrawn.reason) throw withdrawn.reason;
      if (verdict.kind !== 'pass') throw new RpcError(CODE.unavailable, verdict.message);
      return ask({ ...request, params: verdict.params ?? request.params }, withdrawn);
    };
  }

  /** An error that cannot be checked keeps only its code. */
  async error(source: Source, error: RpcError): Promise<RpcError> {
    const params = { message: error.message, data: error.data };
    const verdict = await this.#inTurn(this.#guard.mask(source, { method: 'error', params }));
    if (verdict.kind !== 'pass') return new RpcError(error.code, `${verdict.message} The call may have run.`);
    return verdict.params ? RpcError.fromWire({ ...verdict.params, code: error.code }) : error;
  }

  #inTurn<T>(checked: Promise<T> | T): Promise<T> {
    const turn = this.#last.then(() => checked);
    // The verdict is left out, because it may be large and an open stream keeps this promise alive.
    this.#last = turn.then(() => {});
    return turn;
  }
}
