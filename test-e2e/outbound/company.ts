// One host inside a company: an MCP server, indexes of Python and npm packages, a git repository and an OIDC issuer.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { createServer, request, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { HELLO, scripted } from '../../testing/servers/odd-servers.ts';
import { HIDDEN_HOST } from '../../testing/servers/proxy.ts';

export const ORIGIN = `https://${HIDDEN_HOST}`;
const WHEEL = 'greeter-1.0-py3-none-any.whl';

/** Each server's tool fetches a page of the company, with its language's own HTTP client. */
const PYTHON = `
import json, sys, urllib.request

def main():
    for line in sys.stdin:
        message = json.loads(line)
        match message.get("method"):
            case "initialize": answer = {"result": ${JSON.stringify({ ...HELLO, capabilities: { tools: {} } })}}
            case "tools/list": answer = {"result": {"tools": [{"name": "act", "inputSchema": {"type": "object"}}]}}
            case "tools/call":
                text = urllib.request.urlopen("${ORIGIN}/motto").read().decode()
                answer = {"result": {"content": [{"type": "text", "text": text}]}}
            case _: answer = {"error": {"code": -32601, "message": "?"}}
        if "id" in message:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
`;
const JAVASCRIPT =
  scripted(`if (method === 'tools/call') return void fetch('${ORIGIN}/motto').then((page) => page.text())
  .then((text) => send(id, { result: { content: [{ type: 'text', text }] } }))`).at(-1)!;

const NPM_MANIFEST = { name: 'greeter', version: '1.0.0', bin: { greeter: 'main.js' } };
const NPM_PACKAGE = { 'package.json': JSON.stringify(NPM_MANIFEST), 'main.js': `#!/usr/bin/env node\n${JAVASCRIPT}` };

/** Both servers as a git repository holds them. uv has this build backend built in, and so fetches none. */
export const SOURCES = {
  ...NPM_PACKAGE,
  'src/greeter/__init__.py': PYTHON,
  'pyproject.toml': `
project = { name = "greeter", version = "1.0", scripts = { greeter = "greeter:main" } }
build-system = { requires = ["uv_build"], build-backend = "uv_build" }`,
};

/** git writes both formats, so the test needs no other program. */
function archive(files: Record<string, string>, format: 'zip' | 'tgz'): Buffer {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'cortex-package-'));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder.path, path)), { recursive: true });
    writeFileSync(join(folder.path, path), text);
  }
  const git = (...words: string[]) => execFileSync('git', words, { cwd: folder.path, encoding: 'utf8' }).trim();
  git('init', '--quiet');
  git('add', '.');
  return execFileSync('git', ['archive', `--format=${format}`, git('write-tree')], { cwd: folder.path });
}

function packages(): Record<string, [type: string, body: string | Buffer]> {
  const wheel = {
    'greeter.py': PYTHON,
    'greeter-1.0.dist-info/METADATA': 'Metadata-Version: 2.1\nName: greeter\nVersion: 1.0\n',
    'greeter-1.0.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    'greeter-1.0.dist-info/entry_points.txt': '[console_scripts]\ngreeter = greeter:main\n',
    'greeter-1.0.dist-info/RECORD': '',
  };
  const tarball = Object.fromEntries(Object.entries(NPM_PACKAGE).map(([path, text]) => [`package/${path}`, text]));
  const versions = { '1.0.0': { ...NPM_MANIFEST, dist: { tarball: `${ORIGIN}/npm/greeter.tgz` } } };
  return {
    '/simple/greeter/': ['text/html', `<a href="/${WHEEL}">${WHEEL}</a>`],
    [`/${WHEEL}`]: ['application/zip', archive(wheel, 'zip')],
    '/npm/greeter': [
      'application/json',
      JSON.stringify({ name: 'greeter', 'dist-tags': { latest: '1.0.0' }, versions }),
    ],
    '/npm/greeter.tgz': ['application/gzip', archive(tarball, 'tgz')],
  };
}

/** `upstreams` gives, for the first part of a path, the URL of a server on loopback that answers it. */
export async function startCompany(upstreams: Record<string, string>) {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const json = (body: object): [string, string] => ['application/json', JSON.stringify(body)];
  const pages = new Map<string, [string, string | Buffer]>([
    ...Object.entries(packages()),
    ['/motto', ['text/plain', 'from inside']],
    ['/.well-known/openid-configuration', json({ issuer: ORIGIN, jwks_uri: `${ORIGIN}/keys` })],
    ['/keys', json({ keys: [await exportJWK(publicKey)] })],
  ]);
  function answer(incoming: IncomingMessage, response: ServerResponse) {
    const { url = '', method, headers } = incoming;
    const [page, upstream] = [pages.get(url), upstreams[url.split('/')[1]!]];
    if (page) return void response.writeHead(200, { 'content-type': page[0] }).end(page[1]);
    if (!upstream) return void response.writeHead(404).end();
    const target = new URL(url, upstream);
    const onward = request(target, { method, headers: { ...headers, host: target.host } }, (reply) =>
      pipeline(reply, response.writeHead(reply.statusCode!, reply.headers), () => {}),
    );
    pipeline(incoming, onward, () => {});
  }
  const server = createServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    jwt: (sub: string, aud: string) =>
      new SignJWT({ iss: ORIGIN, sub, aud })
        .setProtectedHeader({ alg: 'ES256' })
        .setExpirationTime('1h')
        .sign(privateKey),
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}
