// Every MCP endpoint, for clients of both eras. The gateway and the adapter differ only in whom they admit, to what.
import { randomBytes } from 'node:crypto';
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import type { FastifyInstance, FastifyReply, FastifyRequest, HTTPMethods } from 'fastify';
import { encodeError } from '../protocol/encode.ts';
import { CODE, Refusal } from '../protocol/errors.ts';
import type { Reservation } from '../protocol/quota.ts';
import { refusalOf } from './http/app.ts';
import type { Caller, Replicas, RequestContext } from './caller.ts';
import { FinishedTasks } from './legacy/finished-tasks.ts';
import { Malformed, readClientMessage, type ClientMessage } from './parse.ts';
import { isModern } from './modern/envelope.ts';
import { ModernHandler } from './modern/handler.ts';
import { SseHandler } from './legacy/sse.ts';
import { StreamableHandler } from './legacy/streamable-http.ts';
import { InFlight } from './http/in-flight.ts';
import { meterUpload } from './http/uploads.ts';

export interface ServerOptions {
  /** Throws a Refusal to turn a request away, before its body is read. `server` is from the path, and `peer` is an address. */
  admit(
    headers: IncomingHttpHeaders,
    server: string | undefined,
    peer: string | undefined,
    url: string,
  ): Caller | Promise<Caller>;
  /** The key that session ids are signed with. */
  signingKey(): string;
  /** How an error names whoever a quota key stands for. */
  quotaHolder: string;
  replicas?: Replicas;
}

export interface Mount {
  /** Such as '' and '/:server'. */
  prefixes: string[];
  /** Where requests that other replicas pass on arrive, below which the caller's own path follows. */
  forwardedAt?: string;
}

type Request = FastifyRequest<{ Params: { server?: string }; Querystring: { sessionId?: string }; Body?: Buffer }>;
type Handler = (context: RequestContext, request: Request) => void | Promise<void>;

interface Admission {
  caller: Caller;
  reservation: Reservation | undefined;
}

const NO_BODY = Buffer.alloc(0);

function single(message: ClientMessage | ClientMessage[]): ClientMessage {
  if (Array.isArray(message)) throw new Malformed(CODE.invalidRequest, 'Send one message at a time here, not a batch');
  return message;
}

export class HttpServer {
  readonly inFlight: InFlight;
  readonly #options: ServerOptions;
  readonly #modern = new ModernHandler();
  readonly #streamable = new StreamableHandler(() => this.#options.signingKey());
  readonly #sse = new SseHandler();
  readonly #finishedTasks = new FinishedTasks();
  readonly #newHandle = (): string =>
    `${this.#options.replicas?.self ?? 'cortex'}.${randomBytes(18).toString('base64url')}`;

  constructor(options: ServerOptions) {
    this.#options = options;
    this.inFlight = new InFlight(options.quotaHolder);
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
    const body = ({ caller }: RequestContext, request: Request): ClientMessage | ClientMessage[] =>
      readClientMessage(request.body ?? NO_BODY, (size) => this.inFlight.bytes.check(caller.quotaKey, size));
    const mcp = ['/mcp', '/mcp/http'];
    route('POST', mcp, (context, request) => this.#post(context, body(context, request), false));
    route('GET', mcp, (context) => this.#streamable.get(context));
    route('DELETE', mcp, (context) => this.#streamable.delete(context));
    route('POST', ['/sse'], (context, request) => this.#post(context, body(context, request), true));
    route('GET', ['/sse'], (context, { params: { server } }) =>
      this.#sse.open(context, server === undefined ? '/messages' : `/${encodeURIComponent(server)}/messages`),
    );
    route('POST', ['/messages'], (context, request) =>
      this.#sse.post(context, String(request.query.sessionId), single(body(context, request))),
    );
  }

  /** Lets running calls end. A suspended call gets only `patienceMs`, because its caller may never return. */
  async drain(patienceMs: number): Promise<void> {
    using _impatience = setInterval(() => this.#modern.suspended.cancelAll(), patienceMs);
    await this.inFlight.drain();
  }

  #post(context: RequestContext, message: ClientMessage | ClientMessage[], sessionless: boolean): void | Promise<void> {
    if (!Array.isArray(message) && message.type !== 'answer' && isModern(context.headers, message)) {
      return message.type === 'request'
        ? this.#modern.serve(context, message)
        : this.#modern.notified(context, message);
    }
    return sessionless ? this.#sse.once(context, single(message)) : this.#streamable.post(context, message);
  }

  #admit(request: Request, done: (error?: Error) => void): void {
    const admitted = (caller: Caller): void => {
      request.setDecorator<Admission>('admission', { caller, reservation: undefined });
      done();
    };
    const caller = this.#options.admit(
      request.headers,
      request.params.server,
      request.socket.remoteAddress,
      request.url,
    );
    if (caller instanceof Promise) caller.then(admitted).catch(done);
    else admitted(caller);
  }

  #meter(request: FastifyRequest, reply: FastifyReply, payload: Readable): Readable {
    const admission = request.getDecorator<Admission>('admission');
    const { body, reservation } = meterUpload(payload, reply.raw, this.inFlight.bytes, admission.caller.quotaKey);
    admission.reservation = reservation;
    return body;
  }

  async #handle(request: Request, reply: FastifyReply, handler: Handler, forwarded: boolean): Promise<void> {
    const { caller, reservation } = request.getDecorator<Admission>('admission');
    const { method, url, headers, body } = request;
    const replicas = forwarded ? undefined : this.#options.replicas;
    reservation?.release();
    reply.hijack();
    const corsHeaders = headers.origin ? (reply.getHeaders() as OutgoingHttpHeaders) : {};
    const writer = this.inFlight.writer(caller, reply.raw, corsHeaders);
    const context: RequestContext = {
      caller,
      headers,
      writer,
      inFlight: this.inFlight,
      finishedTasks: this.#finishedTasks,
      forwarded,
      newHandle: this.#newHandle,
      forwardTo: (handle) =>
        replicas?.forward(
          handle.split('.', 1)[0] ?? '',
          { method, url, headers: { 'x-forwarded-for': request.socket.remoteAddress, ...headers }, body },
          writer,
        ) ?? false,
      broadcast: (part) => replicas?.broadcast({ method, url, headers, body: part }) ?? Promise.resolve(),
    };
    try {
      if (!caller.admitted()) throw new Refusal(401, CODE.unauthorized, 'The credential has been revoked');
      await handler(context, request);
    } catch (error) {
      const refusal = refusalOf(error);
      Object.assign(writer.headers, refusal.headers);
      writer.finish([encodeError(error instanceof Malformed ? error.id : undefined, refusal)], refusal.status);
    }
  }
}
