// The host and port that a pod asks for, and whether a list names them.

export interface Target {
  /** In lower case, with no final dot. An IPv6 address keeps its brackets. */
  host: string;
  port: number;
}

export const [HTTP_PORT, HTTPS_PORT] = [80, 443];

const AUTHORITY = /^([\w-]{1,63}(?:\.[\w-]{1,63}){0,126}|\[[\da-f:.]{2,45}\])\.?:([1-9]\d{0,4})$/i;

/** Takes nothing but the characters of a host name, so that the list and the resolver cannot read a name differently. */
export function parseTarget(authority: string): Target | undefined {
  const [, host, port] = AUTHORITY.exec(authority) ?? [];
  return host && host.length <= 253 && Number(port) <= 65_535
    ? { host: host.toLowerCase(), port: Number(port) }
    : undefined;
}

export const authorityOf = ({ host, port }: Target): string => `${host}:${port}`;

/** `*.example.com` covers every name below example.com, and not example.com itself. */
export const isListed = ({ host, port }: Target, hosts: string[]): boolean =>
  hosts.some((entry) => {
    const [name = '', only] = entry.split(':');
    const hasPort = only === undefined ? port === HTTPS_PORT || port === HTTP_PORT : port === Number(only);
    return hasPort && (name.startsWith('*.') ? host.endsWith(name.slice(1)) : host === name);
  });
