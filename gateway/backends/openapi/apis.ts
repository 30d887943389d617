// The servers that are REST APIs. Each is reached as a `url` server is, so headers, logins, the proxy and the address
// checks all hold, with a translator in place of the MCP transport.
import { UpstreamFailure } from '../../../mcp/client/failure.ts';
import { HttpExchange, type HttpEndpoint } from '../../../mcp/client/transport/http/exchange.ts';
import { nameOf, succeeded } from '../../../mcp/client/transport/http/status.ts';
import type { Receiver, Transport } from '../../../mcp/client/transport/transport.ts';
import type { ServerRoute } from '../../../routes/table.ts';
import { Description } from './description.ts';
import { Translator } from './translator.ts';

const DOWNLOAD_MS = 60_000;

/** The server's headers hold its credentials, so they go only to the API's own origin. */
function download(url: string, api: HttpEndpoint): Promise<Buffer> {
  const { origin, pathname, search } = new URL(url);
  const endpoint = { ...api, origin, path: pathname + search, ...(origin !== api.origin && { headers: () => ({}) }) };
  const request = {
    method: 'GET',
    path: endpoint.path,
    headers: { accept: 'application/json, */*;q=0.5', 'accept-encoding': 'gzip' },
  };
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      () => reject((exchange.abort(), new Error(`${origin} did not send it in time`))),
      DOWNLOAD_MS,
    ).unref();
    const exchange = new HttpExchange(endpoint, request, {
      ended(outcome) {
        clearTimeout(timer);
        if (outcome instanceof UpstreamFailure) reject(outcome);
        else if (succeeded(outcome)) resolve(outcome.body);
        else reject(new Error(`${origin} answered ${nameOf(outcome.status)}`));
      },
    });
  });
}

export class Apis {
  /** Set in a cluster. */
  readConfigMap: (reference: { name: string; key: string }) => Promise<Buffer> = () =>
    Promise.reject(new Error('there is no cluster'));
  /** By server. All of its callers' logins share one description. */
  readonly #descriptions = new Map<string, { inputs: string; description: Description; endpoint: HttpEndpoint }>();

  keepOnly(routes: ServerRoute[]): void {
    const names = new Set(routes.flatMap(({ name, target }) => (target.kind === 'url' && target.openapi ? name : [])));
    for (const name of this.#descriptions.keys()) if (!names.has(name)) this.#descriptions.delete(name);
  }

  /** Undefined for a server that speaks MCP itself. `plain` is its endpoint with no caller's login. */
  translatorFor(
    current: () => ServerRoute,
    plain: HttpEndpoint,
  ): ((endpoint: HttpEndpoint, receiver: Receiver) => Transport) | undefined {
    const description = this.#descriptionOf(current(), plain);
    if (!description) return undefined;
    const api = { description, hasOAuth: () => current().oauth !== undefined };
    return (endpoint, receiver) => new Translator(api, endpoint, receiver);
  }

  #descriptionOf({ name, target, headers }: ServerRoute, endpoint: HttpEndpoint): Description | undefined {
    const source = target.kind === 'url' && target.openapi;
    if (!source) return undefined;
    const query = [...new URL(target.url).searchParams.keys()].map((key) => key.toLowerCase());
    const preset = { header: Object.keys(headers).map((key) => key.replaceAll('_', '-')), query };
    const [inputs, known] = [JSON.stringify([target, preset]), this.#descriptions.get(name)];
    if (known?.inputs === inputs) return Object.assign(known, { endpoint }).description;
    const fetch = async (): Promise<Buffer> => {
      if ('url' in source) return download(source.url, entry.endpoint);
      return 'text' in source ? Buffer.from(source.text) : this.readConfigMap(source.configMap);
    };
    const entry = { inputs, endpoint, description: new Description(fetch, preset) };
    this.#descriptions.set(name, entry);
    return entry.description;
  }
}
