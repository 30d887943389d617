// Which addresses a `url` server may have. Whoever writes an McpServer must not gain the gateway's place in the network.
import { lookup } from 'node:dns';
import { BlockList, isIP, type LookupFunction } from 'node:net';
import { Agent, buildConnector } from 'undici';
import { UpstreamFailure } from '../../../mcp/client/failure.ts';

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

function ranges(...cidrs: string[][]): BlockList {
  const list = new BlockList();
  for (const [network = '', bits] of cidrs.flat().map((cidr) => cidr.split('/'))) {
    list.addSubnet(network, Number(bits), familyOf(network));
  }
  return list;
}

/** Loopback, link-local, multicast, and the clouds' metadata services that are outside link-local. */
const NEVER = ranges(
  ['0.0.0.0/8', '127.0.0.0/8', '169.254.0.0/16', '224.0.0.0/3', '100.100.100.200/32', '168.63.129.16/32'],
  ['::/96', 'fe80::/10', 'ff00::/8', 'fd00:ec2::/32'],
);
/** The IPv6 ranges that carry an IPv4 address inside them count as private, since that address may be. */
const PRIVATE = ranges(
  ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', '192.0.0.0/24', '198.18.0.0/15'],
  ['fc00::/7', 'fec0::/10', '64:ff9b::/32', '2002::/16', '2001::/32'],
);

export interface AddressPolicy {
  privateRanges: string[];
  /** The addresses of the gateway's own pods. */
  own: string[];
}

/** Says why the address is refused, or nothing. */
export function addressFault(address: string, { privateRanges, own }: AddressPolicy): string | undefined {
  const within = (list: BlockList): boolean => list.check(address, familyOf(address));
  if (within(NEVER)) return 'a loopback, link-local or reserved address';
  if (within(ranges(own.map((one) => `${one}/${isIP(one) === 6 ? 128 : 32}`)))) return "the gateway's own address";
  if (within(PRIVATE) && !within(ranges(privateRanges)))
    return 'a private address outside privateRanges in cortex-settings';
  return undefined;
}

/** Checks the very address that it connects to, so a name cannot resolve one way for the check and another for use. */
export function checkedAgent(policy: () => AddressPolicy, options?: Agent.Options): Agent {
  const refusal = (addresses: string[]): UpstreamFailure | undefined => {
    const fault = addresses.map((address) => addressFault(address, policy())).find(Boolean);
    const circumstances = { unexecuted: true, detail: addresses.join(', ') };
    return fault ? new UpstreamFailure('AddressRefused', `its url leads to ${fault}`, circumstances) : undefined;
  };
  const checkedLookup: LookupFunction = (name, hints, done) =>
    lookup(name, { ...hints, all: true }, (error, found) => {
      done((error ?? refusal(found.map(({ address }) => address)) ?? null) as NodeJS.ErrnoException | null, found);
    });
  const connect = buildConnector({ lookup: checkedLookup, autoSelectFamily: true });
  return new Agent({
    ...options,
    connect(target, done) {
      const literal = target.hostname.replaceAll(/[[\]]/g, '');
      const refused = isIP(literal) ? refusal([literal]) : undefined;
      if (refused) queueMicrotask(() => done(refused, null));
      else connect(target, done);
    },
  });
}
