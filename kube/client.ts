// A Kubernetes API client. @kubernetes/client-node opens a connection for each request, and rewrites what it sends.
import type { Agent, Dispatcher } from 'undici';
import { jsonLines } from '../net/lines.ts';
import { outboundAgent } from '../net/outbound.ts';
import { loadCredentials, ownNamespace, type Credentials } from './credentials.ts';
import { hasStatus, KubeError, type Manifest, type ResourceType } from './objects.ts';

const DEADLINE_MS = 20_000;
const PAGE_SIZE = 500;

export interface Selectors {
  labelSelector?: string;
  fieldSelector?: string;
}

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

export interface ConnectOptions {
  namespace?: string;
  /** A file to use in place of KUBECONFIG or the pod's service account. */
  kubeconfig?: string;
  /** Runs just before each write is sent, and can throw to stop the write. */
  beforeWrite?: () => void;
}

interface Request {
  method?: Dispatcher.HttpMethod;
  /** The object's name, and after a slash its subresource. */
  name?: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: object;
  contentType?: string;
  signal?: AbortSignal;
  deadlineMs?: number;
}

type List<T> = { items: T[]; resourceVersion: string };

interface Page<T> {
  items: T[];
  metadata: { resourceVersion: string; continue?: string };
}

function failure(status: number, text: string): KubeError {
  try {
    return new KubeError(status, (JSON.parse(text) as { message?: string }).message ?? text);
  } catch {
    return new KubeError(status, `The API server answered ${status}: ${text.trim().slice(0, 200)}`);
  }
}

/** The API of one namespace. Logs in as the pod's service account unless KUBECONFIG is set or there is no pod. */
export class KubeClient {
  readonly namespace: string;
  readonly #options: ConnectOptions;
  #connection?: Promise<Credentials & { agent: Agent }>;
  #closed = false;

  constructor(options: ConnectOptions) {
    this.namespace = options.namespace ?? ownNamespace() ?? 'cortex';
    this.#options = options;
  }

  async get<T>(type: ResourceType, name: string, signal?: AbortSignal): Promise<T | undefined> {
    try {
      return await this.#json<T>(type, { name, signal });
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  async list<T>(type: ResourceType, selectors: Selectors = {}, signal?: AbortSignal): Promise<List<T>> {
    const items: T[] = [];
    for (let next: string | undefined; ;) {
      const query = { ...selectors, limit: PAGE_SIZE, continue: next };
      const page: Page<T> = await this.#json(type, { query, signal });
      items.push(...page.items);
      next = page.metadata.continue;
      if (!next) return { items, resourceVersion: page.metadata.resourceVersion };
    }
  }

  /** The server ends a watch after `timeoutSeconds`, so a watch that is silent for longer is dead, and throws. */
  async *watch<T>(
    type: ResourceType,
    from: Selectors & { resourceVersion: string; timeoutSeconds: number },
    signal: AbortSignal,
  ): AsyncGenerator<WatchEvent<T>> {
    const query = { ...from, watch: true, allowWatchBookmarks: true };
    const body = await this.#send(type, { query, signal, deadlineMs: from.timeoutSeconds * 1250 });
    type Line = WatchEvent<T> | { type: 'ERROR'; object: { code: number; message: string } };
    for await (const event of jsonLines<Line>(body)) {
      if (event.type === 'ERROR') throw new KubeError(event.object.code, event.object.message);
      yield event;
    }
  }

  create<T extends Manifest>(type: ResourceType, object: T, signal?: AbortSignal): Promise<T> {
    return this.#json(type, { method: 'POST', body: object, signal });
  }

  /** Fails with 409 when the object has changed since its `resourceVersion`. */
  replace<T extends Manifest>(type: ResourceType, object: T, signal?: AbortSignal): Promise<T> {
    return this.#json(type, { method: 'PUT', name: object.metadata.name, body: object, signal });
  }

  /** Server-side apply, which takes the fields that it names from any other manager. */
  apply<T>(type: ResourceType, object: Manifest, options: { fieldManager: string; subresource?: string }): Promise<T> {
    const { fieldManager, subresource } = options;
    return this.#json(type, {
      method: 'PATCH',
      name: subresource ? `${object.metadata.name}/${subresource}` : object.metadata.name,
      query: { fieldManager, force: true },
      body: object,
      contentType: 'application/apply-patch+yaml',
    });
  }

  /** A JSON merge patch. A subresource follows the name, as in `mcp-github/scale`. */
  patch<T>(type: ResourceType, name: string, patch: object): Promise<T> {
    return this.#json(type, { method: 'PATCH', name, body: patch, contentType: 'application/merge-patch+json' });
  }

  /** Deletes the object with this uid, and never a later object of the same name. */
  async delete(type: ResourceType, { name, uid }: { name: string; uid?: string }): Promise<void> {
    const body = { preconditions: { uid }, propagationPolicy: 'Background' };
    await this.#json(type, { method: 'DELETE', name, body }).catch((error: unknown) => {
      if (!hasStatus(error, 404, 409)) throw error;
    });
  }

  /** Deletes the object only if it is unchanged, and says whether it did. */
  async deleteVersion(type: ResourceType, name: string, resourceVersion: string): Promise<boolean> {
    try {
      await this.#json(type, { method: 'DELETE', name, body: { preconditions: { resourceVersion } } });
      return true;
    } catch (error) {
      if (hasStatus(error, 404, 409)) return false;
      throw error;
    }
  }

  /** The API server's version, such as v1.34.3. */
  async version(): Promise<string> {
    return (await this.#json<{ gitVersion: string }>('/version', {})).gitVersion;
  }

  /** Ends every request at once. */
  close(): void {
    this.#closed = true;
    this.#connection?.then(({ agent }) => agent.destroy()).catch(() => {});
  }

  async #json<T>(type: ResourceType | string, request: Request): Promise<T> {
    return (await (await this.#send(type, request)).json()) as T;
  }

  #connect(): Promise<Credentials & { agent: Agent }> {
    if (this.#closed) throw new Error('The connection to the API server was closed');
    return (this.#connection ??= loadCredentials(this.#options.kubeconfig).then(
      // Over HTTP/2, one dead connection would take every watch and every retry with it.
      (credentials) => ({
        ...credentials,
        agent: outboundAgent({ proxies: credentials.proxies }, { tls: credentials.tls, allowH2: false }),
      }),
      (error: unknown) => {
        this.#connection = undefined;
        throw error;
      },
    ));
  }

  #path({ apiVersion, plural, clusterWide }: ResourceType, { name, query = {} }: Request): string {
    const group = apiVersion.includes('/') ? `apis/${apiVersion}` : `api/${apiVersion}`;
    const object = name === undefined ? '' : `/${name.split('/').map(encodeURIComponent).join('/')}`;
    const pairs = Object.entries(query).flatMap(([key, value]) =>
      value === undefined ? [] : [`${key}=${encodeURIComponent(value)}`],
    );
    const scope = clusterWide ? '' : `/namespaces/${this.namespace}`;
    return `/${group}${scope}/${plural}${object}?${pairs.join('&')}`;
  }

  async #send(type: ResourceType | string, request: Request): Promise<Dispatcher.ResponseData['body']> {
    const { method = 'GET', contentType = 'application/json', deadlineMs = DEADLINE_MS } = request;
    const connection = await this.#connect();
    const identity = await connection.headers();
    const url = new URL(connection.server + (typeof type === 'string' ? type : this.#path(type, request)));
    if (method !== 'GET') this.#options.beforeWrite?.();
    const { statusCode, body } = await connection.agent.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method,
      headers: { ...identity, accept: 'application/json', 'content-type': contentType, 'user-agent': 'cortex' },
      body: request.body && JSON.stringify(request.body),
      signal: request.signal,
      headersTimeout: Math.min(deadlineMs, DEADLINE_MS),
      bodyTimeout: deadlineMs,
    });
    if (statusCode >= 300) throw failure(statusCode, await body.text());
    return body;
  }
}
