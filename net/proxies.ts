// Which proxy a request takes, by the rules of HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
import { BlockList, isIP } from 'node:net';
import { isLoopback, unbracketed } from './addresses.ts';

export interface Proxies {
  /** For each scheme, the proxy's URL, which may hold a password. */
  http?: string;
  https?: string;
  /** Hosts, domains, addresses and CIDRs that are reached directly, each with an optional port. `*` is all. */
  noProxy: string[];
}

type Variables = Record<string, string | undefined>;

export const LOOPBACK_HOSTS = ['localhost', '127.0.0.1', '::1'];

/** Tools differ in the case that they read. Most prefer the lower. */
export const bothCases = (name: string): string[] => [name.toLowerCase(), name];

export function proxiesIn(env: Variables): Proxies {
  const read = (name: string): string | undefined =>
    bothCases(name)
      .map((one) => env[one]?.trim())
      .find(Boolean);
  const urlIn = (name: string): string | undefined =>
    (read(name) ?? read('ALL_PROXY'))?.replace(/^(?![a-z\d]+:\/\/)/i, 'http://');
  const noProxy = (read('NO_PROXY') ?? '').split(/[\s,]+/).filter(Boolean);
  return { http: urlIn('HTTP_PROXY'), https: urlIn('HTTPS_PROXY'), noProxy };
}

/** The variables that give a program the same proxies as this environment names, and keep its loopback direct. */
export function proxyVariables(env: Variables): Record<string, string> {
  const { http, https, noProxy } = proxiesIn(env);
  if (!http && !https) return {};
  const names = [...['HTTPS_PROXY', 'HTTP_PROXY', 'ALL_PROXY'].flatMap(bothCases), 'NODE_USE_ENV_PROXY'];
  const direct = noProxy.includes('*') ? '*' : [...new Set([...noProxy, ...LOOPBACK_HOSTS])].join();
  const given = names.flatMap((name): [string, string][] => (env[name] ? [[name, env[name]]] : []));
  return { ...Object.fromEntries(given), NO_PROXY: direct, no_proxy: direct };
}

function inRange(address: string, cidr: string): boolean {
  const [network = '', bits] = cidr.split('/');
  const [family, most] = isIP(address) === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  if (isIP(network) !== isIP(address) || !/^\d+$/.test(bits ?? '0') || Number(bits) > most) return false;
  const range = new BlockList();
  range.addSubnet(network, Number(bits ?? most), family);
  return range.check(address, family);
}

function covers(entry: string, host: string, port: string): boolean {
  const [, pattern = entry, only = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (only !== port) return false;
  if (pattern === '*') return true;
  if (isIP(host)) return inRange(host, unbracketed(pattern));
  return `.${host}`.endsWith(`.${pattern.toLowerCase().replaceAll(/^\*?\.|\.$/g, '')}`);
}

/** Loopback is never proxied, since the proxy's loopback is another. */
export function proxyFor({ protocol, hostname, port }: URL, { http, https, noProxy }: Proxies): string | undefined {
  const host = unbracketed(hostname).replace(/\.$/, '');
  const [proxy, usualPort] = protocol === 'https:' ? [https, '443'] : [http, '80'];
  const local = isLoopback(host) || host.endsWith('.localhost') || host === '0.0.0.0';
  return local || noProxy.some((entry) => covers(entry, host, port || usualPort)) ? undefined : proxy;
}
