// From a route and the cluster's endpoints to the sites at which a server is called.
import { homedir } from 'node:os';
import { Agent, type Dispatcher } from 'undici';
import type { EndpointSet } from '../../../mcp/client/pool/balancer.ts';
import { Homes } from '../../../mcp/client/transport/stdio/homes.ts';
import type { PoolOptions } from '../../../mcp/client/pool/session-pool.ts';
import { originOf } from '../../../net/addresses.ts';
import { internalCredential } from '../../../routes/credentials.ts';
import { GATEWAY } from '../../../routes/state.ts';
import type { RouteTable, ServerRoute } from '../../../routes/table.ts';
import { checkedAgent } from './address-policy.ts';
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

/** A burst opens a connection for each call, and some servers would let all of them stay for minutes. */
const POOLING = { keepAliveMaxTimeout: 10_000 };

export class Network {
  /** For pods. One that does not answer a connection at once is gone. */
  readonly agent = new Agent({ ...POOLING, connect: { timeout: 3000 } });
  readonly self: Self | undefined;
  credential = '';
  endpointsOf: (service: string) => Endpoints = () => ({ ready: [], all: [] });
  #remote: { ranges: string; agent: Dispatcher } | undefined;

  constructor(self: Self | undefined) {
    this.self = self;
  }

  update({ key, access: { privateRanges } }: RouteTable): void {
    this.credential = internalCredential(key);
    const ranges = String(privateRanges);
    if (this.#remote?.ranges === ranges) return;
    const own = (): string[] => this.endpointsOf(GATEWAY.service).all;
    // The agent that this replaces is left to let its connections run out.
    this.#remote = {
      ranges,
      agent: privateRanges ? checkedAgent(() => ({ privateRanges, own: own() }), POOLING) : new Agent(POOLING),
    };
  }

  otherReplicas(which: keyof Endpoints): string[] {
    return this.endpointsOf(GATEWAY.service)[which].filter((address) => address !== this.self?.address);
  }

  /** `current` gives the newest route, so that a site follows its headers. Any other change makes a new site. */
  placement(current: () => ServerRoute, onOutput: (line: string) => void): EndpointSet {
    const { name, isolation, target } = current();
    const keyed = (place: string, site: Omit<PoolOptions, 'isolation'>): [string, PoolOptions] => [
      `${place} ${JSON.stringify([target, isolation, target.kind === 'url' && this.#remote?.ranges])}`,
      { ...site, isolation: isolation === 'shared' ? 'shared' : 'workspace' },
    ];
    if (target.kind === 'stdio') {
      const { program, maxProcesses, idleTimeoutMs } = target;
      const realHome = program.env.HOME ?? homedir();
      const homes = target.homes === undefined ? undefined : new Homes({ realHome, folder: target.homes });
      const address = { transport: 'stdio', program: programOf(program), onOutput, homes } as const;
      return { direct: new Map([keyed('local', { address, maxProcesses, idleTimeoutMs })]) };
    }
    const { transport } = target;
    if (target.kind === 'url') {
      const { origin, pathname, search } = new URL(target.url);
      const dispatcher = this.#remote?.agent ?? this.agent;
      const endpoint = { dispatcher, origin, path: pathname + search, headers: () => current().headers };
      return { direct: new Map([keyed('url', { address: { transport, endpoint } })]), replicas: this.#replicas(name) };
    }
    const headers = (): Record<string, string> => ({ host: `${target.service}:${target.port}`, ...current().headers });
    const pods = this.endpointsOf(target.service).ready.map((pod) => {
      const endpoint = { dispatcher: this.agent, origin: originOf(pod, target.port), path: target.path, headers };
      return keyed(pod, { address: { transport, endpoint } });
    });
    return { direct: new Map(pods), replicas: this.#replicas(name) };
  }

  #replicas(server: string): EndpointSet['replicas'] {
    const { self } = this;
    if (!self) return undefined;
    const relays = [self.address, ...this.otherReplicas('ready')].map((replica): [string, PoolOptions] => {
      const endpoint = {
        dispatcher: this.agent,
        origin: originOf(replica, self.internalPort),
        path: `${UPSTREAMS_PATH}/${server}/mcp`,
        headers: () => ({ [INTERNAL_HEADER]: this.credential }),
      };
      return [replica, { address: { transport: 'http', endpoint }, isolation: 'shared' }];
    });
    return { self: self.address, relays: new Map(relays) };
  }
}

/** The pod's address, from the key that `placement` gave its site. */
export const placeOf = (siteKey: string): string => siteKey.split(' ', 1)[0] ?? '';
