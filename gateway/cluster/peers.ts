// Passing a caller's request to the replica that holds what it is about.
import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { Dispatcher } from 'undici';
import { encodeError } from '../../mcp/protocol/encode.ts';
import { CODE, RpcError } from '../../mcp/protocol/errors.ts';
import type { ForwardedRequest, Replicas } from '../../mcp/server/caller.ts';
import type { ResponseWriter } from '../../mcp/server/http/response-writer.ts';
import { originOf } from '../../net/addresses.ts';
import { INTERNAL_HEADER, type Network, type Self } from '../backends/mcp/endpoints.ts';
import type { CallFilter, CallSummary } from '../console/shapes.ts';

export const FORWARDED_PATH = '/forwarded';
export const LINKS_PATH = '/links';
export const TASKS_PATH = '/tasks';
export const CALLS_PATH = '/calls';
const BROADCAST_MS = 2000;
const CARRIED =
  /^(authorization|accept|content-type|cache-control|retry-after|x-accel-buffering|x-forwarded-for|x-cortex-workspace|x-cortex-client|mcp-.*)$/;

/** Callers see this inside ids, and need not learn a pod's address. */
const nameOf = (address: string): string => hash('sha256', address).slice(0, 12);

const carried = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => CARRIED.test(name)));

export class Peers implements Replicas {
  readonly self: string;
  readonly #network: Network;
  readonly #port: number;

  constructor(network: Network, { address, internalPort }: Self) {
    this.self = nameOf(address);
    this.#network = network;
    this.#port = internalPort;
  }

  forward(replica: string, request: ForwardedRequest, writer: ResponseWriter): boolean {
    const address = this.#network.otherReplicas('all').find((other) => nameOf(other) === replica);
    if (address === undefined) return false;
    const left = new AbortController();
    writer.onAbandon = () => left.abort();
    const gone = new RpcError(CODE.unavailable, 'The gateway replica that held this call is gone');
    this.#send(address, request, left.signal)
      .then(({ statusCode, headers, body }) => {
        return pipeline(body, writer.handOver().writeHead(statusCode, { ...writer.headers, ...carried(headers) }));
      })
      .catch(() => writer.finish([encodeError(undefined, gone)], 502));
    // The other replica chooses the form of the response, and keeps it alive.
    writer.canStream = writer.keepsAlive = false;
    return true;
  }

  async broadcast(request: ForwardedRequest): Promise<void> {
    const told = this.#network.otherReplicas('all').map(async (address) => {
      await (await this.#send(address, request, AbortSignal.timeout(BROADCAST_MS))).body.dump();
    });
    await Promise.allSettled(told);
  }

  /** The servers that the other replicas remember for a link. One that does not answer knows of none. */
  async linkers(key: string): Promise<string[]> {
    return (await this.#askAll<string>(`${LINKS_PATH}/${key}`)).flatMap((servers) => servers ?? []);
  }

  recentCalls(filter: CallFilter & { caller?: string }): Promise<(CallSummary[] | undefined)[]> {
    return this.#askAll(CALLS_PATH, Object.fromEntries(Object.entries(filter).filter(([, value]) => value)));
  }

  /** A replica that misses this keeps the server awake until the task's `ttl` has passed. */
  closeTask(server: string, taskId: string): void {
    const headers = { [INTERNAL_HEADER]: this.#network.credential };
    const request = { method: 'DELETE', path: TASKS_PATH, query: { server, taskId: taskId.toWellFormed() }, headers };
    for (const address of this.#network.otherReplicas('all')) {
      const [origin, signal] = [originOf(address, this.#port), AbortSignal.timeout(BROADCAST_MS)];
      this.#network.agent
        .request({ ...request, origin, signal })
        .then(({ body }) => body.dump())
        .catch(() => {});
    }
  }

  /** Gives each other replica's list, or undefined for one that does not answer with a list. */
  #askAll<T>(path: string, query?: object): Promise<(T[] | undefined)[]> {
    const request = { method: 'GET', path, query, headers: { [INTERNAL_HEADER]: this.#network.credential } };
    const ask = async (address: string): Promise<T[] | undefined> => {
      const [origin, signal] = [originOf(address, this.#port), AbortSignal.timeout(BROADCAST_MS)];
      const list = await (await this.#network.agent.request({ ...request, origin, signal })).body.json();
      return Array.isArray(list) ? (list as T[]) : undefined;
    };
    return Promise.all(this.#network.otherReplicas('all').map((address) => ask(address).catch(() => undefined)));
  }

  #send(address: string, request: ForwardedRequest, signal: AbortSignal): Promise<Dispatcher.ResponseData> {
    const { method, url, body } = request;
    const headers = { ...carried(request.headers), [INTERNAL_HEADER]: this.#network.credential };
    const [origin, path] = [originOf(address, this.#port), FORWARDED_PATH + url];
    return this.#network.agent.request({ origin, path, method, headers, body, signal });
  }
}
