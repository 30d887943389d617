// Finds the endpoints of a server: its pods, its URL or its program, and the other replicas that may hold its sessions.
import { hash } from 'node:crypto';
import { homedir } from 'node:os';
import { Agent, type Dispatcher } from 'undici';
import type { EndpointSet } from '../../../mcp/client/pool/balancer.ts';
import { Homes } from '../../../mcp/client/transport/stdio/homes.ts';
import type { PoolOptions } from '../../../mcp/client/pool/session-pool.ts';
import { groupOf } from '../../../mcp/protocol/owner.ts';
import { originOf } from '../../../net/addresses.ts';
import { textWithin } from '../../../net/body.ts';
import { outboundAgent } from '../../../net/outbound.ts';
import type { HttpEndpoint } from '../../../mcp/client/transport/http/exchange.ts';
import type { Sender } from '../../../mcp/client/transport/transport.ts';
import { Quota } from '../../../mcp/protocol/quota.ts';
import { QUOTA_HOLDER, WORKSPACE_HEADER } from '../../../routes/callers.ts';
import { internalCredential } from '../../../routes/credentials.ts';
import { GATEWAY } from '../../../routes/state.ts';
import { ADAPTER_PORT, type RouteTable, type ServerRoute } from '../../../routes/table.ts';
import { OUTPUT_PATH } from '../../../telemetry/last-lines.ts';
import { Apis } from '../openapi/apis.ts';
import { addressChecks } from './address-policy.ts';
import { programOf } from './local-program.ts';

/** Pod addresses. `all` includes the pods that are starting or terminating. */
export interface Endpoints {
  ready: string[];
  all: string[];
}

export interface Self {
  address: string;
  internalPort: number;
}

export const INTERNAL_HEADER = 'x-cortex-internal';
export const UPSTREAMS_PATH = '/upstreams';

/** Idle connections are closed early, because a burst opens one for each call and some servers keep them for minutes. */
const POOLING = { keepAliveMaxTimeout: 10_000 };

const MAX_OUTPUT_BYTES = 2 * 1024 * 1024;

export class Network {
  /** Connects to pods, with a short timeout because a pod that does not accept a connection at once is gone. */
  readonly agent = new Agent({ ...POOLING, connect: { timeout: 3000 } });
  readonly self: Self | undefined;
  readonly apis = new Apis();
  credential = '';
  endpointsOf: (service: string) => Endpoints = () => ({ ready: [], all: [] });
  readonly #replies = new Quota('replies', QUOTA_HOLDER);
  #remote: { digest: string; agent: Dispatcher } | undefined;

  constructor(self: Self | undefined) {
    this.self = self;
  }

  update({ key, servers, access: { privateRanges, outbound = {} } }: RouteTable): void {
    this.apis.keepOnly(servers);
    this.credential = internalCredential(key);
    // A digest, because it goes into the keys of endpoints and the proxy's URL may hold a password.
    const digest = hash('sha256', JSON.stringify([privateRanges, outbound]));
    if (this.#remote?.digest === digest) return;
    const own = (): string[] => this.endpointsOf(GATEWAY.service).all;
    const checks = privateRanges && addressChecks(() => ({ privateRanges, own: own() }));
    // The agent that this replaces is left to let its connections run out.
    this.#remote = { digest, agent: outboundAgent(outbound, { ...POOLING, ...checks }) };
  }

  /** The agent for addresses that a spec or a server has chosen. It checks them, and knows the proxy and the CA. */
  get remote(): Dispatcher {
    if (!this.#remote) throw new Error('the gateway has no routes yet');
    return this.#remote.agent;
  }

  otherReplicas(which: keyof Endpoints): string[] {
    return this.endpointsOf(GATEWAY.service)[which].filter((address) => address !== this.self?.address);
  }

  /** `current` gives the newest route, so that an endpoint follows its headers. Any other change makes a new endpoint. */
  endpointSet(current: () => ServerRoute, onOutput: (line: string) => void): EndpointSet {
    const { name, isolation, target, startupTimeoutMs } = current();
    const keyed = (address: string, options: Omit<PoolOptions, 'shared'>): [string, PoolOptions] => [
      `${address} ${JSON.stringify([target, isolation, startupTimeoutMs, target.kind === 'url' && this.#remote?.digest])}`,
      { ...options, shared: isolation === 'shared', startupTimeoutMs },
    ];
    if (target.kind === 'stdio') {
      const { program, maxProcesses, idleTimeoutMs, homes: folder } = target;
      const homes = folder === undefined ? undefined : new Homes({ realHome: program.env.HOME ?? homedir(), folder });
      const address = { transport: 'stdio', program: programOf(program), onOutput, homes } as const;
      return {
        direct: new Map([keyed('local', { address, maxProcesses, idleTimeoutMs, spare: isolation !== 'client' })]),
      };
    }
    const { transport } = target;
    if (target.kind === 'url') {
      const { origin, pathname, search } = new URL(target.url);
      const endpoint = this.#endpoint(origin, pathname + search, () => current().headers, this.#remote?.agent);
      const translator = this.apis.translatorFor(current, endpoint);
      // An API's tools leave out the headers that the spec sets, so other headers need another translator.
      const place = translator ? `url ${Object.keys(current().headers).join()}` : 'url';
      return {
        direct: new Map([keyed(place, { address: { transport, endpoint, translator } })]),
        replicas: this.#replicas(name),
      };
    }
    const headers = (): Record<string, string> => ({ host: `${target.service}:${target.port}`, ...current().headers });
    const pods = this.endpointsOf(target.service).ready.map((pod) => {
      const endpoint = this.#endpoint(originOf(pod, target.port), target.path, headers);
      return keyed(pod, { address: { transport, endpoint } });
    });
    return { direct: new Map(pods), replicas: this.#replicas(name) };
  }

  /** Asks the adapter in one of the server's pods, which answers while it is not ready too. Other pods have only their log. */
  async outputOf({ target, headers }: ServerRoute): Promise<string[]> {
    if (target.kind !== 'pods' || target.port !== ADAPTER_PORT) return [];
    const [pod] = this.endpointsOf(target.service).all;
    if (pod === undefined) return [];
    try {
      const request = { method: 'GET', path: OUTPUT_PATH, headers, signal: AbortSignal.timeout(2000) };
      const { body } = await this.agent.request({ ...request, origin: originOf(pod, target.port) });
      return (JSON.parse((await textWithin(body, MAX_OUTPUT_BYTES)) ?? '') as unknown[]).map(String);
    } catch {
      return [];
    }
  }

  #endpoint(origin: string, path: string, own: () => object, dispatcher: Dispatcher = this.agent): HttpEndpoint {
    const headers = (owner = ''): Sender['headers'] => ({ ...own(), [WORKSPACE_HEADER]: groupOf(owner) || undefined });
    return { dispatcher, origin, path, headers, replies: this.#replies };
  }

  #replicas(server: string): EndpointSet['replicas'] {
    const { self } = this;
    if (!self) return undefined;
    const headers = (): object => ({ [INTERNAL_HEADER]: this.credential });
    const relays = [self.address, ...this.otherReplicas('ready')].map((replica): [string, PoolOptions] => {
      const endpoint = this.#endpoint(originOf(replica, self.internalPort), `${UPSTREAMS_PATH}/${server}/mcp`, headers);
      return [replica, { address: { transport: 'http', endpoint }, shared: true }];
    });
    return { self: self.address, relays: new Map(relays) };
  }
}

/** Reads a pod's address back from the key that `endpointSet` gave it. */
export const addressOf = (key: string): string => key.split(' ', 1)[0] ?? '';
