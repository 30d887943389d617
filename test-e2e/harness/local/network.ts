// These addresses exist only in the run's own network namespace, so every run can use the same ones.
import { isIPv6 } from 'node:net';
import { output } from '../command.ts';
import { overIpv6 } from '../environment.ts';

const byFamily = (ipv4: string, ipv6: string) => (overIpv6() ? ipv6 : ipv4);

export const NODE_ADDRESS = byFamily('172.30.0.1', 'fd00:30::1');
export const DNS_ADDRESS = byFamily('172.30.0.53', 'fd00:30::53');
/** Where NodeLocal DNSCache usually listens. Nothing does here, until a test stands in for it. */
export const NODE_LOCAL_DNS_ADDRESS = '169.254.20.10';
/** From a range for documentation, so it is outside the private ones and belongs to nobody. */
export const PUBLIC_ADDRESS = byFamily('203.0.113.1', '2001:db8::1');
/** A hosts file from which the cluster's DNS answers for names outside the cluster. */
export const PUBLIC_NAMES = '/run/public-names';
/** Wide enough that no pod gets an address that another has had. */
export const POD_RANGE = byFamily('10.42.0.0/16', 'fd00:42::/64');
export const SERVICE_RANGE = byFamily('10.43.0.0/16', 'fd00:43::/112');
export const API_SERVICE_ADDRESS = byFamily('10.43.0.1', 'fd00:43::1');
export const EVERYWHERE = byFamily('0.0.0.0/0', '::/0');
export const API_PORT = 6443;
export const CONTROL_PORT = 6400;
export const ENFORCER_PORT = 6401;

export async function createNetwork(): Promise<void> {
  const commands = [
    'link set lo up',
    // Both ends stay here: the pair only gives the addresses an interface that is not loopback.
    'link add node0 up type veth peer name node1',
    'link set node1 up',
    ...[NODE_ADDRESS, DNS_ADDRESS, NODE_LOCAL_DNS_ADDRESS, PUBLIC_ADDRESS].map(
      (address) => `address add ${address} dev node0 ${isIPv6(address) ? 'nodad' : ''}`,
    ),
    `route add ${SERVICE_RANGE} dev node0 src ${NODE_ADDRESS}`,
  ];
  await output('ip', ['-batch', '-'], { input: commands.join('\n') });
  await output('sh', ['-c', `echo 1 > /proc/sys/net/${byFamily('ipv4/ip_forward', 'ipv6/conf/all/forwarding')}`]);
}
