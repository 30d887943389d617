// Every MCP endpoint, for clients of both eras. The gateway and the adapter differ only in whom they admit, to what.
import { randomBytes } from 'node:crypto';
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import type { FastifyInstance, FastifyReply, FastifyRequest, HTTPMethods } from 'fastify';
import { encodeError } from '../protocol/encode.ts';
import { CODE, Refusal } from '../protocol/errors.ts';
import type { Holding } from '../protocol/quota.ts';
import { refusalOf } from './http/app.ts';
import type { Caller, Replicas, Visit } from './caller.ts';
import { Malformed, readClientMessage, type ClientMessage } from './parse.ts';
import { isModern } from './modern/envelope.ts';
import { ModernFront } from './modern/handler.ts';
import { SseFront } from './legacy/sse.ts';
import { StreamableFront } from './legacy/streamable-http.ts';
import { Traffic } from './http/in-flight.ts';
import { meterUpload } from './http/uploads.ts';

export interface FrontOptions {
  /** Throws a Refusal to turn a request away, before its body is read. `server` is from the path. */
  admit(headers: IncomingHttpHeaders, server: string | undefined): Caller | Promise<Caller>;
  sessionKey(): string;
  replicas?: Replicas;
}

export interface Mount {
  /** Such as '' and '/:server'. */
  prefixes: string[];
  /** Where requests that other replicas pass on arrive, below which the caller's own path follows. */
  forwardedAt?: string;
}

type Request = FastifyRequest<{ Params: { server?: string }; Querystring: { sessionId?: string }; Body?: Buffer }>;
type Handler = (visit: Visit, request: Request) => void | Promise<void>;

interface Admission {
  caller: Caller;
  holding: Holding | undefined;
}

const NO_BODY = Buffer.alloc(0);

function single(message: ClientMessage | ClientMessage[]): ClientMessage {
  if (Array.isArray(message)) throw new Malformed(CODE.invalidRequest, 'Send one message at a time here, not a batch');
  return message;
}

export class Front {
  readonly traffic = new Traffic();
  readonly #options: FrontOptions;
  readonly #modern: ModernFront;
  readonly #streamable: StreamableFront;
  readonly #sse: SseFront;

  constructor(options: FrontOptions) {
    const newHandle = (): string => `${options.replicas?.self ?? 'cortex'}.${randomBytes(18).toString('base64url')}`;
    this.#options = options;
    this.#modern = new ModernFront(this.traffic, newHandle);
    this.#streamable = new StreamableFront(this.traffic, () => options.sessionKey());
    this.#sse = new SseFront(this.traffic, newHandle);
  }

  mount(app: FastifyInstance, { prefixes, forwardedAt }: Mount): void {
    if (!app.hasRequestDecorator('admission')) app.decorateRequest('admission', null);
    const route = (method: HTTPMethods, paths: string[], handler: Handler): void => {
      for (const url of prefixes.flatMap((prefix) => paths.map((path) => `${forwardedAt ?? ''}${prefix}${path}`))) {
        app.route({
          method,
          url,
          onRequest: (request, _reply, done) => this.#admit(request as Request, done),
          preParsing: (request, reply, payload, done) => done(null, this.#meter(request, reply, payload)),
          handler: (request, reply) => void this.#handle(request as Request, reply, handler, forwardedAt !== undefined),
        });
      }
    };
    const body = ({ caller }: Visit, request: Request): ClientMessage | ClientMessage[] =>
      readClientMessage(request.body ?? NO_BODY, (size) => this.traffic.bytes.check(caller.workspace, size));
    const mcp = ['/mcp', '/mcp/http'];
    route('POST', mcp, (visit, request) => this.#post(visit, body(visit, request), false));
    route('GET', mcp, (visit) => this.#streamable.get(visit));
    route('DELETE', mcp, (visit) => this.#streamable.delete(visit));
    route('POST', ['/sse'], (visit, request) => this.#post(visit, body(visit, request), true));
    route('GET', ['/sse'], (visit, { params: { server } }) =>
      this.#sse.open(visit, server === undefined ? '/messages' : `/${encodeURIComponent(server)}/messages`),
    );
    route('POST', ['/messages'], (visit, request) =>
      this.#sse.post(visit, String(request.query.sessionId), single(body(visit, request))),
    );
  }

  /** Lets running calls end. One that is parked for an answer gets `patienceMs`, as its caller may never return. */
  async drain(patienceMs: number): Promise<void> {
    const impatience = setInterval(() => this.#modern.parking.cancelAll(), patienceMs);
    await this.traffic.drain();
    clearInterval(impatience);
  }

  #post(visit: Visit, message: ClientMessage | ClientMessage[], sessionless: boolean): void | Promise<void> {
    if (!Array.isArray(message) && message.type !== 'answer' && isModern(visit.headers, message)) {
      return message.type === 'request' ? this.#modern.serve(visit, message) : this.#modern.notified(visit, message);
    }
    return sessionless ? this.#sse.once(visit, single(message)) : this.#streamable.post(visit, message);
  }

  #admit(request: Request, done: (error?: Error) => void): void {
    const admitted = (caller: Caller): void => {
      request.setDecorator<Admission>('admission', { caller, holding: undefined });
      done();
    };
    const caller = this.#options.admit(request.headers, request.params.server);
    if (caller instanceof Promise) caller.then(admitted).catch(done);
    else admitted(caller);
  }

  #meter(request: FastifyRequest, reply: FastifyReply, payload: Readable): Readable {
    const admission = request.getDecorator<Admission>('admission');
    const { body, holding } = meterUpload(payload, reply.raw, this.traffic.bytes, admission.caller.workspace);
    admission.holding = holding;
    return body;
  }

  async #handle(request: Request, reply: FastifyReply, handler: Handler, forwarded: boolean): Promise<void> {
    const { caller, holding } = request.getDecorator<Admission>('admission');
    const { method, url, headers, body } = request;
    const replicas = forwarded ? undefined : this.#options.replicas;
    holding?.release();
    reply.hijack();
    const outlet = this.traffic.outlet(
      caller,
      reply.raw,
      headers.origin ? (reply.getHeaders() as OutgoingHttpHeaders) : {},
    );
    const visit: Visit = {
      caller,
      headers,
      outlet,
      forwarded,
      forwardTo: (handle) =>
        replicas?.forward(handle.split('.', 1)[0] ?? '', { method, url, headers, body }, outlet) ?? false,
      broadcast: (part) => replicas?.broadcast({ method, url, headers, body: part }) ?? Promise.resolve(),
    };
    try {
      if (!caller.admitted()) throw new Refusal(401, CODE.unauthorized, 'The credential has been revoked');
      await handler(visit, request);
    } catch (error) {
      const refusal = refusalOf(error);
      Object.assign(outlet.headers, refusal.headers);
      outlet.finish([encodeError(error instanceof Malformed ? error.id : undefined, refusal)], refusal.status);
    }
  }
}
