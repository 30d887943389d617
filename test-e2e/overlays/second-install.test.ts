// examples/second-install, by the manual's own commands, beside the install that the other tests share.
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Agent, buildConnector, fetch as undiciFetch } from 'undici';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { output } from '../harness/command.ts';
import { eventually } from '../harness/eventually.ts';
import { kubectl, reach } from '../harness/index.ts';
import { repository } from '../harness/paths.ts';
import { callText, connectAs, httpFixture, namespaceOf, sharedInstall, tokenOf, workspace } from '../install/index.ts';
import { suiteImages } from './copy.ts';

const EXAMPLE = 'examples/second-install';
const first = sharedInstall();
const [second, itsTraefik] = [namespaceOf('team-b'), namespaceOf('team-b-traefik')];
const connections = new AsyncDisposableStack();
let checkout: string;

/** Runs the manual's block or command that holds these words. */
async function follow(words: string): Promise<void> {
  const manual = await readFile(join(repository, 'docs/install.md'), 'utf8');
  const commands = manual.match(/(?<=```sh\n)[^]*?(?=```)|(?<=`)kubectl [^`\n]+(?=`)/g)!;
  await output('bash', ['-ec', commands.find((one) => one.includes(words))!], { cwd: checkout });
}

async function installSecond(): Promise<void> {
  await follow(`apply -k ${EXAMPLE}`);
  await Promise.all([second.rolledOut('memory-api'), itsTraefik.rolledOut('traefik')]);
}

/** Sends a request to the second install's own Traefik, and not to the suite's. */
const viaItsTraefik = (async (url: string | URL, init: object) => {
  const traefik = await reach('service/traefik', 80, itsTraefik.name);
  const connect = buildConnector({});
  const dispatcher = new Agent({
    connect: (options, callback) => connect({ ...options, hostname: traefik.host, port: `${traefik.port}` }, callback),
  });
  connections.use(traefik);
  connections.defer(() => dispatcher.destroy());
  return undiciFetch(url, { ...init, dispatcher });
}) as unknown as typeof fetch;

const bearer = async (install = second) => ({ authorization: `Bearer ${await tokenOf(install, 'developer')}` });
const dashboard = (path: string, headers = {}) => viaItsTraefik(`http://memory.team-b.localhost/${path}`, { headers });

async function callMemory(tool: string, args: Record<string, unknown>): Promise<string> {
  const client = new Client({ name: 'e2e', version: '1' });
  const options = { fetch: viaItsTraefik, requestInit: { headers: await bearer() } };
  await client.connect(new StreamableHTTPClientTransport(new URL('http://team-b.localhost/mcp'), options));
  return callText(client, `memory_${tool}`, args).finally(() => client.close());
}

async function expectFirstToServe(): Promise<void> {
  await using client = await connectAs(first, 'developer');
  expect(await callText(client, 'kept_wait', { ms: 1, label: 'still here' })).toBe('still here');
}

beforeAll(async () => {
  checkout = await mkdtemp(join(tmpdir(), 'cortex-checkout-'));
  for (const part of ['manifests', EXAMPLE])
    await cp(join(repository, part), join(checkout, part), { recursive: true });
  const path = join(checkout, EXAMPLE, 'kustomization.yaml');
  await writeFile(path, JSON.stringify({ ...parse(await readFile(path, 'utf8')), images: suiteImages }));
  await Promise.all([first.deploy(httpFixture('kept'), workspace('developer')), installSecond()]);
}, 400_000);

afterAll(async () => {
  await connections.disposeAsync();
  await kubectl(['delete', 'namespace', second.name, itsTraefik.name, '--ignore-not-found', '--wait=false']);
  await rm(checkout, { recursive: true });
});

test("its own Traefik serves its gateway and its dashboard, which takes no other install's token", async () => {
  await eventually('the second install', () => callMemory('search_knowledge', { query: 'anything' }));
  const { id } = JSON.parse(await callMemory('remember', { content: 'Team B deploys on Fridays' }));

  await expect.poll(async () => (await dashboard('', await bearer())).text()).toContain('<title>Cortex memory</title>');
  expect(await (await dashboard(`api/entries/${id}`, await bearer())).text()).toContain('Fridays');
  expect((await dashboard('')).status).toBe(401);
  expect((await dashboard('', await bearer(first))).status).toBe(401);
});

test('deleting it keeps its memory, and takes nothing from the first install', { timeout: 400_000 }, async () => {
  await follow(`delete -k ${EXAMPLE}`);
  await expect.poll(() => second.list('pods'), { timeout: 120_000, interval: 1000 }).toEqual([]);
  await expectFirstToServe();

  await installSecond();
  await expect.poll(() => callMemory('search_knowledge', { query: 'deploys' })).toContain('Fridays');
});

test('the command that removes the CRDs refuses while an install has a resource', async () => {
  await expect(follow('delete -f manifests/cluster/crds')).rejects.toThrow('failed (1)');
  await expectFirstToServe();
});
