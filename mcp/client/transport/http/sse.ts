// The HTTP+SSE transport of 2024: one stream for all that the server says, and a POST for each message to it.
import type { RpcError } from '../../../protocol/errors.ts';
import { UpstreamFailure } from '../../failure.ts';
import { HttpExchange, type HttpEndpoint, type Response } from './exchange.ts';
import { Cookies } from './cookies.ts';
import { pathWithin } from './redirects.ts';
import { errorOfStatus, succeeded } from './status.ts';
import type { Outgoing, Receiver, Sending, Transport } from '../transport.ts';

const failureOf = (outcome: Response | UpstreamFailure, inSession: boolean, id = NaN): RpcError | undefined => {
  if (outcome instanceof UpstreamFailure) return outcome;
  return succeeded(outcome) ? undefined : errorOfStatus(outcome, id, inSession);
};

export class SseTransport implements Transport {
  readonly kind = 'sse';
  readonly stateful = true;
  readonly #endpoint: HttpEndpoint;
  readonly #receiver: Receiver;
  readonly #postPath = Promise.withResolvers<string>();
  readonly #posts = new Set<HttpExchange>();
  readonly #cookies = new Cookies(() => true);
  #stream: HttpExchange | undefined;

  constructor(endpoint: HttpEndpoint, receiver: Receiver) {
    this.#endpoint = endpoint;
    this.#receiver = receiver;
  }

  send(message: Outgoing): Sending {
    this.#stream ??= this.#open(message);
    return { delivered: this.#postPath.promise.then((path) => this.#post(path, message)) };
  }

  another(receiver: Receiver): Transport {
    return new SseTransport(this.#endpoint, receiver);
  }

  close(): Promise<void> {
    for (const exchange of [this.#stream, ...this.#posts]) exchange?.abort();
    return Promise.resolve();
  }

  #open({ headers: own, owner }: Outgoing): HttpExchange {
    const headers = { ...own, accept: 'text/event-stream' };
    return new HttpExchange(
      this.#endpoint,
      { method: 'GET', path: this.#endpoint.path, headers, owner, cookies: this.#cookies },
      {
        event: (data, name) => {
          if (name === 'message') this.#receiver.message(data);
          if (name === 'endpoint') this.#pointedTo(data.toString());
        },
        ended: (outcome) => {
          const failure = failureOf(outcome, false);
          const lost = new UpstreamFailure('ConnectionLost', 'the server ended its event stream');
          void this.#receiver.close(failure instanceof UpstreamFailure ? failure : lost);
        },
      },
    );
  }

  #pointedTo(reference: string): void {
    const path = pathWithin(this.#endpoint, reference);
    if (path !== undefined) return this.#postPath.resolve(path);
    void this.#receiver.close(new UpstreamFailure('NotMcp', "the server's endpoint event names another host"));
  }

  #post(path: string, { body, id, headers: own, owner }: Outgoing): Promise<void> {
    const headers = { ...own, 'content-type': 'application/json' };
    return new Promise((resolve) => {
      const ended = (outcome: Response | UpstreamFailure): void => {
        const failure = failureOf(outcome, true, id);
        if (failure && id !== undefined) this.#receiver.failed(id, failure);
        this.#posts.delete(exchange);
        resolve();
      };
      const request = { method: 'POST', path, headers, body, owner, cookies: this.#cookies } as const;
      const exchange = new HttpExchange(this.#endpoint, request, { ended });
      this.#posts.add(exchange);
    });
  }
}
