// ssh's ProxyCommand in a pod with `egress.hosts`. It follows the proxy variables, which ssh itself does not read.
import { connect } from 'node:net';
import { unbracketed } from '../net/addresses.ts';
import { proxiesIn, proxyFor } from '../net/proxies.ts';
import { tunnelThrough } from '../net/tunnel.ts';

/** `authority` is `host:port`. */
export async function carrySsh(authority: string): Promise<void> {
  const url = new URL(`https://${authority}`);
  const proxy = proxyFor(url, proxiesIn(process.env));
  const socket = proxy
    ? await tunnelThrough(proxy, authority)
    : connect(Number(url.port || 443), unbracketed(url.hostname));
  // ssh learns that the server has gone only when this process ends.
  socket.on('end', () => process.stdin.destroy());
  process.stdin.pipe(socket).pipe(process.stdout);
}
