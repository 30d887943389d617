// Stands in for an MCP server of the modern era: it lists a description's operations, and sends each call to the API.
import { parseExact, type JsonObject } from '../../../json/exact.ts';
import { RawObject } from '../../../json/raw.ts';
import { MAX_NOTES } from '../../../mcp/client/catalogue/notes.ts';
import { challengeIn, withChallenge } from '../../../mcp/client/challenge.ts';
import { UpstreamFailure } from '../../../mcp/client/failure.ts';
import {
  HttpExchange,
  type HttpEndpoint,
  type HttpRequest,
  type Response,
} from '../../../mcp/client/transport/http/exchange.ts';
import { tooLarge } from '../../../mcp/client/transport/parse.ts';
import type { Outgoing, Receiver, Sending, Transport } from '../../../mcp/client/transport/transport.ts';
import { CORTEX_INFO, objectAt } from '../../../mcp/protocol/call.ts';
import { invalidParams, methodNotFound, quoted, RpcError } from '../../../mcp/protocol/errors.ts';
import { LIMITS } from '../../../mcp/protocol/limits.ts';
import { META, MODERN_VERSION, RELAY } from '../../../mcp/protocol/versions.ts';
import type { Description } from './description.ts';
import { requestOf } from './request.ts';
import { resultOf } from './result.ts';

const DISCOVERED = {
  supportedVersions: [MODERN_VERSION],
  capabilities: { tools: {} },
  _meta: { [META.serverInfo]: { ...CORTEX_INFO, name: 'cortex-openapi' } },
};

interface Server {
  description: Description;
  hasOAuth(): boolean;
}

function exchange(endpoint: HttpEndpoint, request: HttpRequest, signal: AbortSignal): Promise<Response> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const events: Buffer[] = [];
    let bytes = 0;
    const running = new HttpExchange(endpoint, request, {
      // A stream of events becomes the lines of one text.
      event(data) {
        events.push(Buffer.concat([data, Buffer.from('\n')]));
        if ((bytes += data.length) > LIMITS.messageBytes) reject(tooLarge());
      },
      ended: (outcome) =>
        outcome instanceof UpstreamFailure
          ? reject(outcome)
          : resolve(bytes > 0 ? { ...outcome, body: Buffer.concat(events) } : outcome),
    });
    signal.addEventListener('abort', () => running.abort());
  });
}

/** With a challenge, the caller's token is renewed. Only a request that changes nothing is then sent again unasked. */
function unauthorized({ method }: HttpRequest, { headers }: Response): UpstreamFailure {
  const challenge = { status: 401 as const, ...challengeIn(401, headers['www-authenticate']) };
  const failure = new UpstreamFailure('Unauthorized', 'the API refused the token');
  return withChallenge(failure, method === 'GET' || method === 'HEAD' ? { ...challenge, general: true } : challenge);
}

export class Translator implements Transport {
  readonly kind = 'http';
  readonly stateful = false;
  readonly #server: Server;
  readonly #endpoint: HttpEndpoint;
  readonly #receiver: Receiver;

  constructor(server: Server, endpoint: HttpEndpoint, receiver: Receiver) {
    this.#server = server;
    this.#endpoint = endpoint;
    this.#receiver = receiver;
  }

  send(message: Outgoing): Sending {
    const [{ id }, aborted] = [message, new AbortController()];
    if (id === undefined) return {};
    this.#answer(message, aborted.signal).then(
      (result) =>
        this.#receiver.receive({ type: 'reply', id, outcome: RawObject.of({ resultType: 'complete', ...result }) }),
      (error: unknown) => this.#receiver.failed(id, RpcError.from(error)),
    );
    return { abort: () => aborted.abort() };
  }

  async close(): Promise<void> {}

  async #answer(message: Outgoing, signal: AbortSignal): Promise<JsonObject> {
    const { method, params } = parseExact(message.body) as { method: string; params: JsonObject };
    if (method === 'server/discover') return DISCOVERED;
    if (method === 'tools/call') return this.#call(params, message, signal);
    if (method !== 'tools/list') throw methodNotFound(method);
    const { tools, notes } = await this.#server.description.read();
    return { tools: Buffer.from(tools), _meta: { [RELAY.notes]: notes.slice(0, MAX_NOTES) } };
  }

  async #call(params: JsonObject, { headers, owner, quotaKey }: Outgoing, signal: AbortSignal): Promise<JsonObject> {
    const { description } = this.#server;
    const [api, name] = [description.api ?? (await description.read()), String(params.name)];
    const operation = api.operations.get(name);
    if (!operation) throw invalidParams(`Unknown tool: ${quoted(name)}`);
    const request = await Promise.try(
      requestOf,
      api,
      operation,
      this.#endpoint.path,
      objectAt(params, 'arguments') ?? {},
    ).catch((error: Error) => error);
    if (request instanceof Error) return { content: [{ type: 'text', text: request.message }], isError: true };
    // Besides the protocol's own, these are the headers of `forwardIdentity` and of processors.
    const added = Object.entries(headers).filter(([header]) => !header.startsWith('mcp-'));
    const response = await exchange(
      this.#endpoint,
      { ...request, headers: { ...request.headers, ...Object.fromEntries(added) }, owner, quotaKey },
      signal,
    );
    if (response.status === 401 && this.#server.hasOAuth()) throw unauthorized(request, response);
    return resultOf(response, name, this.#endpoint.path);
  }
}
