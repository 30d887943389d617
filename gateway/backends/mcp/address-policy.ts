// Which addresses a `url` server may have. Whoever writes an McpServer must not gain the gateway's place in the network.
import { lookup } from 'node:dns';
import { BlockList, isIP, type LookupFunction } from 'node:net';
import { Agent, buildConnector } from 'undici';
import { UpstreamFailure } from '../../../mcp/client/failure.ts';
import { PRIVATE_RANGES, RESERVED_RANGES } from '../../../net/addresses.ts';

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

function ranges(...cidrs: string[][]): BlockList {
  const list = new BlockList();
  for (const [network = '', bits] of cidrs.flat().map((cidr) => cidr.split('/'))) {
    list.addSubnet(network, Number(bits), familyOf(network));
  }
  return list;
}

const NEVER = ranges(...Object.values(RESERVED_RANGES));
const PRIVATE = ranges(...Object.values(PRIVATE_RANGES));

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
    const facts = { unexecuted: true, detail: addresses.join(', ') };
    return fault ? new UpstreamFailure('AddressRefused', `its url leads to ${fault}`, facts) : undefined;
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
