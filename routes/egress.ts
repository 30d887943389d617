// What the operator, the egress proxy and the gateway agree on.

export const EGRESS = { service: 'cortex-egress', port: 3128, internalPort: 9090, denialsPath: '/denials' } as const;

/**
 * Each resource with `egress.hosts` has a ConfigMap with this label, which the proxy watches. The proxy faces the agents,
 * so it reads no Secret, and never the route table.
 */
export const HOST_LIST_LABEL = 'cortex.dev/host-list';

export interface HostList {
  /** As `Kind/name`. */
  resource: string;
  /** The hash of `user:password` in the proxy URL of the resource's pods. */
  credentialHash: string;
  hosts: string[];
  /** Set for a pod that has the internet anyway. An unlisted host is then reported and let through. */
  reportOnly?: boolean;
}

export function encodeHostList({ hosts, reportOnly = false, ...rest }: HostList): Record<string, string> {
  return { ...rest, hosts: hosts.join('\n'), reportOnly: String(reportOnly) };
}

export function decodeHostList({
  resource = '',
  credentialHash = '',
  hosts = '',
  reportOnly,
}: Record<string, string> = {}): HostList {
  return { resource, credentialHash, hosts: hosts.match(/\S+/g) ?? [], reportOnly: reportOnly === 'true' };
}

export type DenialReason = 'NotListed' | 'PrivateAddress' | 'TlsNameMismatch';

/** All that one resource was denied for one target and reason. */
export interface Denial {
  resource: string;
  /** As `host:port`. */
  target: string;
  reason: DenialReason;
  /** Whether it was let through all the same, under `reportOnly`. */
  passed: boolean;
  count: number;
  lastAt: number;
}
