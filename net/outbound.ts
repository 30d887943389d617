// The HTTP agent for requests that leave this machine or cluster: through a proxy if one applies, or else directly.
import { createSecureContext, getCACertificates, type ConnectionOptions } from 'node:tls';
import { Agent, Pool, ProxyAgent } from 'undici';
import { proxiesIn, proxyFor, type Proxies } from './proxies.ts';

export interface Outbound {
  /** Absent, the environment names them. */
  proxies?: Proxies;
  /** Certificates in PEM, trusted besides the usual roots. */
  ca?: string;
}

export interface OutboundOptions extends Pick<Agent.Options, 'keepAliveMaxTimeout' | 'allowH2'> {
  tls?: ConnectionOptions;
  /** Makes the direct connections. */
  connect?: (tls: ConnectionOptions) => Agent.Options['connect'];
  /** Gives the `host:port` to ask the proxy for, or rejects. With this, plain HTTP goes through a tunnel too. */
  tunnelTo?: (target: URL) => Promise<string>;
}

function trusting(ca: string | undefined): ConnectionOptions {
  return ca ? { secureContext: createSecureContext({ ca: [...getCACertificates(), ca] }) } : {};
}

function tunnelling(authority: () => Promise<string>): Partial<ProxyAgent.Options> {
  class Tunnels extends Pool {
    override async connect(options: Parameters<Pool['connect']>[0]) {
      const path = await authority();
      return super.connect({ ...options, path, headers: { ...(options.headers as object), host: path } });
    }
  }
  return { proxyTunnel: true, clientFactory: (origin, options) => new Tunnels(origin, options) };
}

export function outboundAgent(
  { proxies = proxiesIn(process.env), ca }: Outbound,
  options: OutboundOptions = {},
): Agent {
  const { tls: own, connect, tunnelTo, ...pooling } = options;
  const proxyTls = trusting(ca);
  const tls = { ...proxyTls, ...own };
  // A SOCKS proxy would go round `tunnelTo`.
  const schemes = ['http:', 'https:', ...(tunnelTo ? [] : ['socks5:'])];
  return new Agent({
    ...pooling,
    connect: connect?.(tls) ?? tls,
    factory(origin, direct) {
      const target = new URL(origin);
      const uri = proxyFor(target, proxies)?.replace(/^socks5h:/, 'socks5:');
      if (uri === undefined) return new Pool(origin, direct);
      // The error leaves the URL out, because it may hold a password.
      if (!schemes.includes(URL.parse(uri)?.protocol ?? ''))
        throw new Error(`the proxy for ${target.protocol}// is no URL that starts with ${schemes.join(' or ')}`);
      const tunnels = tunnelTo && tunnelling(() => tunnelTo(target));
      return new ProxyAgent({ ...pooling, uri, proxyTls, requestTls: tls, ...tunnels });
    },
  });
}
