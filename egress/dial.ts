// Connects to a target, at none but the public addresses that it has checked.
import type { LookupAddress } from 'node:dns';
import { Resolver } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, isIP, type LookupFunction, type Socket } from 'node:net';
import { bracketed, isPrivate, isReserved, unbracketed } from '../net/addresses.ts';
import { proxyFor, type Proxies } from '../net/proxies.ts';
import { tunnelThrough } from '../net/tunnel.ts';
import { Denied } from './refusal.ts';
import { authorityOf, HTTPS_PORT, type Target } from './target.ts';

export type Dial = (target: Target) => Promise<Socket>;

const CONNECT_MS = 15_000;

/** Asks the nameserver itself. `lookup` would share two threads among all pods, and try the cluster's search domains. */
async function addressesOf(host: string, resolver: Resolver): Promise<LookupAddress[]> {
  const answers = isIP(host)
    ? [[host]]
    : await Promise.all([resolver.resolve4(host), resolver.resolve6(host)].map((query) => query.catch(() => [])));
  return answers.flat().map((address) => ({ address, family: isIP(address) }));
}

async function connectDirectly(
  host: string,
  port: number,
  found: LookupAddress[],
  signal: AbortSignal,
): Promise<Socket> {
  const lookup: LookupFunction = (_name, _options, done) => process.nextTick(done, null, found);
  const socket = connect({ host, port, lookup, autoSelectFamily: true, allowHalfOpen: true, noDelay: true });
  await once(socket, 'connect', { signal }).catch((error: unknown) => {
    socket.destroy();
    throw error;
  });
  return socket;
}

/** `proxies` are the company's, if it has any. */
export function dialer(proxies: Proxies, resolver = new Resolver({ timeout: 2000, tries: 2 })): Dial {
  return async (target) => {
    const { host, port } = target;
    const found = await addressesOf(unbracketed(host), resolver);
    if (found.some(({ address }) => isReserved(address) || isPrivate(address))) {
      throw new Denied('PrivateAddress', `${host} has an address that is not public`);
    }
    const signal = AbortSignal.timeout(CONNECT_MS);
    const failed = ({ code, message }: NodeJS.ErrnoException): never => {
      throw new Error(`${authorityOf(target)} cannot be reached: ${signal.aborted ? 'no answer' : (code ?? message)}`);
    };
    const proxy = proxyFor(new URL(`${port === HTTPS_PORT ? 'https' : 'http'}://${authorityOf(target)}`), proxies);
    // A company's proxy needs the name for its own rules, and may be alone in resolving it. It gets one only for TLS.
    if (proxy && port === HTTPS_PORT) return tunnelThrough(proxy, authorityOf(target), signal).catch(failed);
    if (!found[0]) throw new Error(`${host} has no address`);
    if (proxy) return tunnelThrough(proxy, `${bracketed(found[0].address)}:${port}`, signal).catch(failed);
    return connectDirectly(unbracketed(host), port, found, signal).catch(failed);
  };
}
