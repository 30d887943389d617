import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { tunnelThrough } from '../net/tunnel.ts';
import { temporaryFolder } from '../store/testing/temporary.ts';
import { REPOSITORY } from '../testing/cortex.ts';
import { startProxy as startCompanyProxy } from '../testing/servers/proxy.ts';
import { SSH_PROXY_VARIABLE } from '../workspace/bundle.ts';
import { configureGit } from '../workspace/git.ts';
import { LIMITS } from './proxy.ts';
import { PUBLIC, RAW_PORT, startInternet } from './testing/internet.ts';

const RAW = `a.example.com:${RAW_PORT}`;

describe.skipIf(!process.env.CORTEX_LOOPBACK_ONLY)('the egress proxy', () => {
  let internet: Awaited<ReturnType<typeof startInternet>>;
  beforeAll(async () => {
    internet = await startInternet();
  });
  afterAll(() => internet[Symbol.dispose]());

  async function bothEnds(url: string): Promise<[Socket, Socket]> {
    const [client, [server]] = await Promise.all([tunnelThrough(url, RAW), once(internet.raw, 'connection')]);
    return [client.on('error', () => {}), server];
  }

  async function greeting(servername: string): Promise<Buffer> {
    const { promise, resolve } = Promise.withResolvers<Buffer>();
    const client = tls.connect({ servername, socket: new Duplex({ read() {}, write: (chunk) => resolve(chunk) }) });
    return promise.finally(() => client.destroy());
  }

  test.for([
    ['https://a.example.com/x?y'],
    ['https://a.example.com/x?y', '--tls-max', '1.2'],
    ['https://a.example.com/x?y', '--proxy-anyauth'],
    ['http://a.example.com/x?y'],
    ['http://a.example.com/x?y', '--proxytunnel'],
    ['http://a.example.com/x?y', '--header', 'trailer: x'],
    ['http://a.example.com/x?y', '--header', 'transfer-encoding: chunked', '--header', 'expect: 100-continue'],
  ])('carries curl %s %s, and keeps the login from the server', async (args) => {
    const { curl } = await internet.startProxy(['a.example.com']);
    const output = await curl('--include', '--data', 'hello', ...args);
    const seen = JSON.parse(output.slice(output.indexOf('{')));
    expect(seen).toMatchObject({ method: 'POST', url: '/x?y', body: 'hello', headers: { host: 'a.example.com' } });
    expect(Object.keys(seen.headers).filter((name) => name.startsWith('proxy-'))).toEqual([]);
    expect(output.match(/set-cookie: .*/g)).toEqual(['set-cookie: a=1', 'set-cookie: b=2']);
  });

  test.for(['http', 'https'])("carries Node's fetch over %s", async (scheme) => {
    const { run } = await internet.startProxy(['*.example.com']);
    const script = `console.log((await (await fetch('${scheme}://b.example.com/x')).json()).url)`;
    expect(await run(process.execPath, ['--no-warnings', '--eval', script])).toBe('/x\n');
  });

  test('checks the certificate when a client leaves TLS to it', async ({ onTestFinished }) => {
    const { curl } = await internet.startProxy(['a.example.com']);
    const ask = () => curl('--request-target', 'https://a.example.com/x', 'http://a.example.com');
    expect(await ask()).toMatch(/^Cortex egress: .*certificate/);
    const usual = tls.getCACertificates();
    onTestFinished(() => tls.setDefaultCACertificates(usual));
    tls.setDefaultCACertificates([internet.ca]);
    expect(JSON.parse(await ask()).url).toBe('/x');
  });

  test('denies an unlisted name, port or address with the cause, and never looks the name up', async () => {
    const { curl, url, denials, lines } = await internet.startProxy(['a.example.com']);
    const cause = 'secret.example.com:80 is not in egress.hosts of McpServer/one';
    expect(await curl('http://secret.example.com')).toBe(`Cortex egress: ${cause}`);
    for (const target of ['secret.example.com:80', RAW, `${PUBLIC}:443`]) {
      await expect(tunnelThrough(url, target)).rejects.toThrow(`403 Cortex egress: ${target} is not in egress.hosts`);
    }
    expect(internet.names.asked).not.toContain('secret.example.com');
    const denial = { resource: 'McpServer/one', target: 'secret.example.com:80', reason: 'NotListed', passed: false };
    expect(denials.list()).toContainEqual({ ...denial, count: 2, lastAt: expect.any(Number) });
    expect(lines[0]).toEqual({ ...denial, level: 40, msg: 'egress denied' });
  });

  test("gives no pod another's list, and nobody without a login any", async () => {
    const { urlOf, setList } = await internet.startProxy(['a.example.com']);
    setList('two', { hosts: ['b.example.com'] });
    await expect(tunnelThrough(urlOf('two'), 'a.example.com:443')).rejects.toThrow('403');
    for (const url of [urlOf('one').replace('secret', 'guess'), urlOf('one').replace('one:secret@', '')]) {
      await expect(tunnelThrough(url, 'a.example.com:443')).rejects.toThrow('407');
    }
  });

  test.for(['inside', 'mixed'])('denies the listed name %s, which has an address that is not public', async (name) => {
    const { url, denials } = await internet.startProxy(['*.example.com']);
    await expect(tunnelThrough(url, `${name}.example.com:443`)).rejects.toThrow('has an address that is not public');
    expect(denials.list()).toMatchObject([{ reason: 'PrivateAddress' }]);
  });

  test('denies a TLS name that is another or missing, and anything but TLS on port 443', async () => {
    const { curl, denials } = await internet.startProxy(['a.example.com']);
    const viaA = ['--connect-to', '::a.example.com:443', '--insecure'];
    expect(await curl(...viaA, 'https://b.example.com')).toContain('access denied');
    expect(await curl(...viaA, `https://${PUBLIC}`)).toContain('access denied');
    expect(await curl(...viaA, '--proxytunnel', 'http://b.example.com')).toMatch(/^curl: /);
    expect(denials.list()).toMatchObject([{ target: 'a.example.com:443', reason: 'TlsNameMismatch', count: 3 }]);
  });

  test.for<[string, boolean]>([
    ['a.example.com', true],
    ['b.example.com', false],
  ])('reads the name %s from a greeting that is cut into small records, on any port', async ([name, passes]) => {
    const [client, server] = await bothEnds((await internet.startProxy([RAW])).url);
    const hello = (await greeting(name)).subarray(5);
    const pieces = Array.from({ length: Math.ceil(hello.length / 50) }, (_, at) =>
      hello.subarray(at * 50, at * 50 + 50),
    );
    const records = pieces.map((piece) => Buffer.concat([Buffer.from([22, 3, 1, 0, piece.length]), piece]));
    const arrived = server.toArray();
    for (const record of records) await new Promise((written) => client.write(record, () => setTimeout(written, 1)));
    client.end();
    expect(Buffer.concat(await arrived)).toEqual(Buffer.concat(passes ? records : []));
  });

  test('lets no Host header name another site at the same address', async () => {
    const { curl } = await internet.startProxy(['a.example.com']);
    const asB = ['--header', 'host: b.example.com', 'http://a.example.com'];
    expect(JSON.parse(await curl(...asB)).headers.host).toBe('a.example.com');
    expect(await curl('--proxytunnel', ...asB)).toContain('b.example.com:80 is not in egress.hosts');
  });

  test('carries a protocol in which the server speaks first, and each side ends on its own', async () => {
    const [client, server] = await bothEnds((await internet.startProxy([RAW])).url);
    server.write('welcome');
    expect(String(await once(client, 'data'))).toBe('welcome');
    const answer = text(client.end('question'));
    server.end(`to the ${await text(server.iterator({ destroyOnReturn: false }))}`);
    expect(await answer).toBe('to the question');
  });

  test.skipIf(spawnSync('ssh').error)(
    "carries git's ssh, with the command that a workspace's pod is given",
    async ({ onTestFinished }) => {
      const runtime = temporaryFolder();
      vi.stubEnv(SSH_PROXY_VARIABLE, `${process.execPath} ${REPOSITORY}/dist/cortex.js workspace-pod tunnel '%h:%p'`);
      onTestFinished(() => void vi.unstubAllEnvs());
      configureGit({}, runtime);
      const { run, url } = await internet.startProxy([RAW]);
      const git = (host: string) =>
        run('env', [
          `HTTPS_PROXY=${url}`,
          `GIT_CONFIG_SYSTEM=${runtime}/gitconfig`,
          'git',
          'ls-remote',
          `ssh://${host}/app`,
        ]);
      const asked = git(RAW);
      const [server] = await once(internet.raw, 'connection');
      expect(String(await once(server, 'data'))).toMatch(/^SSH-2.0-/);
      server.end();
      await asked;
      expect(await git('b.example.com')).toContain('b.example.com:22 is not in egress.hosts');
    },
  );

  test.for([RAW, 'a.example.com:443'])('lets go of a tunnel to %s whose client has left at once', async (target) => {
    const { port, proxy, denials } = await internet.startProxy([RAW, 'a.example.com']);
    if (target === RAW) internet.raw.once('connection', (server) => server.on('end', () => server.end()).resume());
    const request = `CONNECT ${target} HTTP/1.1\r\nproxy-authorization: Basic ${btoa('one:secret')}\r\n\r\n`;
    expect(await text(connect({ port, allowHalfOpen: true }).end(request))).toContain('200');
    await proxy.drain();
    expect(denials.list()).toEqual([]);
  });

  test('refuses plain HTTP on port 443, and a server that switches protocols', async () => {
    const { curl } = await internet.startProxy([RAW, 'a.example.com']);
    expect(await curl('http://a.example.com:443')).toContain('only TLS');
    const answer = curl(`http://${RAW}`);
    const [server] = await once(internet.raw, 'connection');
    await once(server, 'data');
    server.write('HTTP/1.1 101 Switching\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n');
    expect(await answer).toContain('switched protocols');
  });

  test('reads from the server no faster than the client does', async () => {
    const [client, server] = await bothEnds((await internet.startProxy([RAW])).url);
    client.pause();
    const mebibyte = Buffer.alloc(2 ** 20);
    let sent = 0;
    const write = () => new Promise((written) => server.write(mebibyte, () => written(true)));
    while (sent < 200 && (await Promise.race([write(), sleep(500, false)]))) sent++;
    expect(sent).toBeLessThan(100);
    server.end();
    expect(await client.reduce((bytes, chunk) => bytes + chunk.length, 0)).toBe((sent + 1) * 2 ** 20);
  });

  test('keeps a connection while its list allows it, and ends it when the list no longer does', async () => {
    const { url, setList } = await internet.startProxy([RAW]);
    const [client, server] = await bothEnds(url);
    setList('one', { hosts: [RAW, 'b.example.com'] });
    client.write('still here');
    expect(String(await once(server, 'data'))).toBe('still here');
    setList('one', { hosts: ['b.example.com'] });
    await Promise.all([once(client.resume(), 'end'), once(server.resume(), 'end')]);
    setList('one', undefined);
    await expect(tunnelThrough(url, 'b.example.com:443')).rejects.toThrow('407');
  });

  test('lets an unlisted public host through for a pod that has the internet anyway, and reports it', async () => {
    const { curl, setList, denials } = await internet.startProxy([]);
    setList('one', { hosts: [], reportOnly: true });
    expect(JSON.parse(await curl('https://b.example.com/x')).url).toBe('/x');
    expect(denials.list()).toMatchObject([{ target: 'b.example.com:443', passed: true }]);
    expect(await curl('http://inside.example.com')).toContain('not public');
  });

  test("bounds one pod's connections, denials and log lines, and still serves another", async () => {
    const { port, url, curl, denials, lines } = await internet.startProxy(['a.example.com']);
    for (let at = 0; at < 150; at++) await tunnelThrough(url, `n${at}.example.com:443`).catch(() => {});
    expect([denials.list().length, lines.length]).toEqual([100, 100]);
    const open = () => connect({ port, host: '127.0.0.1', localAddress: '127.0.0.9' });
    const held = [];
    for (let at = 0; at < LIMITS.open; at++) await once((held[at] = open()), 'connect');
    expect(await text(open())).toContain('429 Cortex egress: this pod has 1024');
    expect(JSON.parse(await curl('https://a.example.com/x')).url).toBe('/x');
    for (const socket of held) socket.destroy();
    await expect.poll(() => curl('--interface', '127.0.0.9', 'https://a.example.com/x')).toContain('"/x"');
  });

  test('drains: an open tunnel goes on, and no new one is taken', async () => {
    const { url, proxy } = await internet.startProxy([RAW]);
    const [client, server] = await bothEnds(url);
    let isDrained = false;
    const drained = proxy.drain().then(() => (isDrained = true));
    await expect(tunnelThrough(url, RAW)).rejects.toThrow('ECONNREFUSED');
    client.write('late');
    expect([String(await once(server, 'data')), isDrained]).toEqual(['late', false]);
    server.end();
    client.resume().end();
    await drained;
  });

  test("goes through a company's proxy, which gets a name only for TLS", async () => {
    using company = await startCompanyProxy(1);
    const proxies = { http: company.urlWithLogin, https: company.urlWithLogin, noProxy: [] };
    const { url } = await internet.startProxy(['*.example.com', RAW], proxies);
    for (const target of ['unknown.example.com:443', RAW]) (await tunnelThrough(url, target)).destroy();
    await expect(tunnelThrough(url, 'inside.example.com:443')).rejects.toThrow('not public');
    expect(company.asked).toEqual(['unknown.example.com:443', `${PUBLIC}:${RAW_PORT}`]);
  });
});
