// Which addresses a `url` server may have. Whoever writes an McpServer must not gain the gateway's place in the network.
import { lookup, promises } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { buildConnector } from 'undici';
import { UpstreamFailure } from '../../../mcp/client/failure.ts';
import { bracketed, isPrivate, isReserved, unbracketed, within } from '../../../net/addresses.ts';
import type { OutboundOptions } from '../../../net/outbound.ts';

export interface AddressPolicy {
  privateRanges: string[];
  /** The addresses of the gateway's own pods. */
  own: string[];
}

/** Says why the address is refused, or nothing. */
export function addressFault(address: string, { privateRanges, own }: AddressPolicy): string | undefined {
  if (isReserved(address)) return 'a loopback, link-local or reserved address';
  if (within(own.map((one) => `${one}/${isIP(one) === 6 ? 128 : 32}`))(address)) return "the gateway's own address";
  if (isPrivate(address) && !within(privateRanges)(address))
    return 'a private address outside privateRanges in cortex-settings';
  return undefined;
}

function refusal(addresses: string[], policy: AddressPolicy): UpstreamFailure | undefined {
  const fault = addresses.map((address) => addressFault(address, policy)).find(Boolean);
  const facts = { unexecuted: true, detail: addresses.join(', ') };
  return fault ? new UpstreamFailure('AddressRefused', `its url leads to ${fault}`, facts) : undefined;
}

/** Checks the very address that it connects to, so a name cannot resolve one way for the check and another for use. */
function checkedConnector(policy: () => AddressPolicy, tls: ConnectionOptions): buildConnector.connector {
  const checkedLookup: LookupFunction = (name, hints, done) =>
    lookup(name, { ...hints, all: true }, (error, found) => {
      const fault =
        error ??
        refusal(
          found.map(({ address }) => address),
          policy(),
        );
      done((fault ?? null) as NodeJS.ErrnoException | null, found);
    });
  const connect = buildConnector({ ...tls, lookup: checkedLookup, autoSelectFamily: true });
  return (target, done) => {
    const literal = unbracketed(target.hostname);
    const refused = isIP(literal) ? refusal([literal], policy()) : undefined;
    if (refused) queueMicrotask(() => done(refused, null));
    else connect(target, done);
  };
}

/**
 * A proxy resolves a name again, and may get another answer. Over TLS only a host with that name's certificate can
 * profit, so the proxy is given the name, which its own rules need and which it alone may be able to resolve. Plain HTTP
 * has no such proof, so the proxy is given the address that was checked.
 */
async function checkedTunnel({ protocol, hostname, port }: URL, policy: AddressPolicy): Promise<string> {
  const secure = protocol === 'https:';
  const found = await promises
    .lookup(unbracketed(hostname), { all: true, order: 'ipv4first' })
    .catch((error: unknown) => {
      if (secure) return [];
      throw error;
    });
  const addresses = found.map(({ address }) => address);
  const refused = refusal(addresses, policy);
  if (refused) throw refused;
  return secure ? `${hostname}:${port || 443}` : `${bracketed(addresses[0] ?? '')}:${port || 80}`;
}

/** The options by which an outbound agent checks each address, with a proxy or without. */
export const addressChecks = (policy: () => AddressPolicy): OutboundOptions => ({
  connect: (tls) => checkedConnector(policy, tls),
  tunnelTo: (target) => checkedTunnel(target, policy()),
});
