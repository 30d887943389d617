// Which addresses are loopback or private, and how an address is written in a URL.
import { BlockList, isIPv4, isIPv6 } from 'node:net';

/** No server may be in these: loopback, link-local, multicast, and the clouds' metadata services outside link-local. */
export const RESERVED_RANGES = {
  ipv4: ['0.0.0.0/8', '127.0.0.0/8', '169.254.0.0/16', '224.0.0.0/3', '100.100.100.200/32', '168.63.129.16/32'],
  ipv6: ['::/96', 'fe80::/10', 'ff00::/8', 'fd00:ec2::/32'],
};

/** The IPv6 ranges that carry an IPv4 address inside them count as private, since that address may be. */
export const PRIVATE_RANGES = {
  ipv4: ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', '192.0.0.0/24', '198.18.0.0/15'],
  ipv6: ['fc00::/7', 'fec0::/10', '64:ff9b::/32', '2002::/16', '2001::/32'],
};

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIPv6(address) ? 'ipv6' : 'ipv4');

/** Gives the test for whether an address lies in any of these CIDRs. */
export function within(cidrs: string[]): (address: string) => boolean {
  const list = new BlockList();
  for (const [network = '', bits] of cidrs.map((cidr) => cidr.split('/'))) {
    list.addSubnet(network, Number(bits), familyOf(network));
  }
  return (address) => list.check(address, familyOf(address));
}

export const isReserved = within(Object.values(RESERVED_RANGES).flat());
export const isPrivate = within(Object.values(PRIVATE_RANGES).flat());

/** Takes a host name in lower case or an address, with no port. */
export const isLoopback = (host: string): boolean =>
  ['localhost', '::1', '[::1]'].includes(host) || (isIPv4(host) && host.startsWith('127.'));

/** An address as it stands before a port. */
export const bracketed = (address: string): string => (isIPv6(address) ? `[${address}]` : address);

export const unbracketed = (host: string): string => host.replace(/^\[(.*)\]$/, '$1');

export const originOf = (address: string, port: number): string => `http://${bracketed(address)}:${port}`;

/** A listener here takes both IPv6 and IPv4. */
export const EVERY_ADDRESS = '::';

/** Such a listener sees an IPv4 peer as ::ffff:192.0.2.1. */
export const unmapped = (address: string): string => address.replace(/^::ffff:(?=\d+\.)/i, '');
