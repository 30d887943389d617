// A company's way out: a proxy that asks for a login, and a private CA for the hosts behind it.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempDisposableSync, readFileSync } from 'node:fs';
import { createServer, request, type IncomingMessage } from 'node:http';
import { connect, type AddressInfo, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer as createTlsServer } from 'node:tls';

/** No resolver knows this name, so a request for it arrives only through the proxy. */
export const HIDDEN_HOST = 'tools.corp.test';
/** The password has characters that a URL must escape. */
export const LOGIN = { username: 'cortex', password: 'p@ss:w/rd $(HOME)%' };

/** A new CA, and a certificate from it for HIDDEN_HOST. */
export function privateCa(name = `DNS:${HIDDEN_HOST}`) {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'cortex-ca-'));
  const request = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256';
  const openssl = (words: string) =>
    execFileSync('openssl', `${request} ${words}`.split(' '), { cwd: folder.path, stdio: 'pipe' });
  openssl('-subj /CN=corp -addext keyUsage=keyCertSign -keyout ca.key -out ca');
  const leaf = `-addext subjectAltName=${name} -addext basicConstraints=CA:FALSE`;
  openssl(`-subj /CN=${HIDDEN_HOST} ${leaf} -CA ca -CAkey ca.key -keyout key -out cert`);
  const read = (name: string) => readFileSync(join(folder.path, name), 'utf8');
  return { ca: read('ca'), key: read('key'), cert: read('cert') };
}

/** Whatever host is asked for, the request goes to the plain HTTP server on `port` of loopback, and nowhere else. */
export async function startProxy(port: number, host = '127.0.0.1') {
  const { ca, key, cert } = privateCa();
  /** The target of each request that was admitted. */
  const asked: string[] = [];
  const sockets = new Set<Socket>();
  const expected = `Basic ${btoa(`${LOGIN.username}:${LOGIN.password}`)}`;
  const admits = ({ headers, url }: IncomingMessage) => headers['proxy-authorization'] === expected && asked.push(url!);
  const splice = (socket: Socket) => void pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});
  const tls = createTlsServer({ key, cert }, splice);

  const proxy = createServer((incoming, response) => {
    if (!admits(incoming)) return void response.writeHead(407).end();
    const { method, headers, url } = incoming;
    const onward = request({ host: '127.0.0.1', port, path: new URL(url!).pathname, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    pipeline(incoming, onward, () => {});
  });
  proxy.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  proxy.on('connect', (incoming, socket: Socket) => {
    const challenge = 'Proxy-Authenticate: Basic realm="corp"\r\nContent-Length: 0\r\nConnection: close';
    if (!admits(incoming)) return void socket.end(`HTTP/1.1 407 Login\r\n${challenge}\r\n\r\n`);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    if (incoming.url!.endsWith(':443')) tls.emit('connection', socket);
    else splice(socket);
  });
  await once(proxy.listen(0, host), 'listening');
  const url = `http://${host}:${(proxy.address() as AddressInfo).port}`;
  return {
    ca,
    asked,
    url,
    urlWithLogin: url.replace('://', `://${LOGIN.username}:${encodeURIComponent(LOGIN.password)}@`),
    [Symbol.dispose]() {
      proxy.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
