// Two gateway replicas with no affinity: each request of a client goes to the other one.
import { request } from 'undici';
import { beforeAll, describe, expect, test } from 'vitest';
import { CLIENT_KINDS, connect, type Loose } from '../testing/clients.ts';
import { secret, tokenOf } from '../testing/cortex.ts';
import { ingress, reach } from './harness/index.ts';
import { httpFixture, PUBLIC_HOST, sharedInstall, stdioFixture, workspace } from './install/index.ts';

const cortex = sharedInstall();
const SERVERS = ['piped', 'sessions'];
const WORKSPACES = CLIENT_KINDS.map((kind) => kind.replaceAll(' ', '-'));
let replicas: string[];

async function findReplicas() {
  const pods = (await cortex.list('pods', 'cortex.dev/component=gateway')).filter(
    (pod) => !pod.metadata.deletionTimestamp,
  );
  replicas = await Promise.all(
    pods.map(async (pod) => (await reach(`pod/${pod.metadata.name}`, 8080, cortex.name)).url),
  );
  expect(replicas).toHaveLength(2);
}

beforeAll(async () => {
  const workspaces = WORKSPACES.map((name) =>
    workspace(name, { servers: [{ name: '*' }], tokenFrom: { secretKeyRef: { name: 'replica-tokens', key: name } } }),
  );
  const tokens = secret('replica-tokens', Object.fromEntries(WORKSPACES.map((name) => [name, tokenOf(name)])));
  await cortex.deploy(tokens, stdioFixture('piped', { processes: { max: 7 } }), httpFixture('sessions'), ...workspaces);
  await findReplicas();
});

/** `fetch` cannot set Host, and a pod's address is not an allowed one, so this goes by undici's own `request`. */
function alternating(): typeof fetch {
  let turn = 0;
  return async (input, init = {}) => {
    const { pathname, search } = new URL(input as URL);
    const headers = { ...Object.fromEntries(new Headers(init.headers)), host: 'agentgateway:8080' };
    const options = { method: init.method, body: init.body as string, signal: init.signal, headers };
    const response = await request(replicas[turn++ % 2]! + pathname + search, options);
    const body = response.statusCode === 204 ? null : ReadableStream.from(response.body);
    return new Response(body, { status: response.statusCode, headers: response.headers as Loose });
  };
}

describe.each(CLIENT_KINDS)('a %s client', (kind) => {
  const elicit = ({ message }: Loose) => ({ action: 'accept', content: { answer: `about ${message}` } });
  const client = () =>
    connect(kind, 'http://agentgateway:8080/mcp', { as: kind.replaceAll(' ', '-'), elicit, fetch: alternating() });

  test.each(SERVERS)('keeps its state with the %s server, tools that it added included', async (name) => {
    await using one = await client();
    for (const count of ['1', '2', '3', '4']) expect(await one.text(`${name}_count`)).toBe(count);
    await one.call(`${name}_add_tool`, { name: 'added' });
    const listedByBoth = async () =>
      [await one.tools(), await one.tools()].map((tools) => tools.includes(`${name}_added`));
    await expect.poll(listedByBoth, { timeout: 10_000 }).toEqual([true, true]);
  });

  test.each(SERVERS)('answers an elicitation of the %s server', async (name) => {
    await using one = await client();
    for (const message of ['first', 'second']) {
      expect(await one.text(`${name}_ask`, { message })).toContain(`about ${message}`);
      // An odd number of requests, so that the next question is put by the other replica.
      await one.tools();
    }
  });

  test.each(SERVERS)('cancels a call to the %s server', async (name) => {
    await using one = await client();
    const [label, abort] = [kind, new AbortController()];
    const options = { signal: abort.signal, onprogress: () => abort.abort() };
    await expect(one.call(`${name}_wait`, { ms: 60_000, label }, options)).rejects.toThrow(/abort/i);
    const waits = async () => (await one.json(`${name}_history`)).waits;
    await expect.poll(waits, { timeout: 10_000 }).toContainEqual({ label, event: 'cancel' });
  });

  test.each(SERVERS)('hears of an update from the %s server', async (name) => {
    await using one = await client();
    const uri = `${name}+test://watched-resource`;
    await (kind === 'v2 modern'
      ? one.sdk.listen({ resourceSubscriptions: [uri] })
      : one.sdk.subscribeResource({ uri }));
    await one.call(`${name}_touch`, { uri: 'test://watched-resource' });
    await expect.poll(() => one.heard.map(({ params }) => params?.uri), { timeout: 10_000 }).toContain(uri);
  });
});

test("the console comes through Traefik, and has a token's calls from both replicas", async () => {
  const [workspace] = WORKSPACES;
  const headers = { authorization: `Bearer ${tokenOf(workspace)}` };
  const read = (path: string) => ingress.fetch(`http://${PUBLIC_HOST}/console/${path}`, { headers });
  const script = /src="\/console\/([^"]+)"/.exec(await (await read('')).text())![1];
  expect((await read(script)).headers.get('content-type')).toContain('javascript');

  await using one = await connect('v2 modern', 'http://agentgateway:8080/mcp', { as: workspace, fetch: alternating() });
  for (let count = 0; count < 4; count++) await one.call('piped_greet', { name: 'Ada' });
  const { calls, silent } = await (await read('api/calls?text=piped_greet')).json();
  expect([calls.length, new Set(calls.map(({ id }) => id.split('-')[0])).size, silent]).toEqual([4, 2, 0]);
});

/** Has the first workspace's calls of one tool wait for approval. */
async function askAbout(server: string, tool: string) {
  const guardrails = { ask: [{ when: `server == '${server}' && tool == '${tool}'` }] };
  await cortex.patch(`agentworkspace/${WORKSPACES[0]}`, { spec: { guardrails } });
  await cortex.reaches(WORKSPACES[0], 'Ready', 'agentworkspace');
}

/** Asks one replica's console, as the first workspace. */
async function at(replica: number, method: string, path: string, body?: string): Promise<Loose> {
  const headers = {
    authorization: `Bearer ${tokenOf(WORKSPACES[0])}`,
    'content-type': 'application/json',
    host: 'agentgateway:8080',
  };
  return (await request(`${replicas[replica]}/console/api/${path}`, { method, body, headers })).body.json();
}

test("a workspace's rule holds a call at one replica, and it runs once when it is approved at the other", async () => {
  await askAbout('sessions', 'greet');
  await expect.poll(() => at(0, 'POST', 'dry-runs/sessions_greet', '{}')).toMatchObject({ decision: 'needs approval' });

  const held = at(0, 'POST', 'tools/sessions_greet', '{"name":"Ada"}');
  await expect.poll(() => at(1, 'GET', 'approvals')).toMatchObject([{ needs: [{ by: 'workspace.ask[0]' }] }]);
  const [{ id }] = await at(1, 'GET', 'approvals');
  expect(await at(1, 'POST', `approvals/${id}`, '{}')).toEqual({ isApproved: true });
  expect((await held).content[0].text).toBe('Hello, Ada!');
  await expect.poll(() => at(1, 'GET', 'approvals')).toEqual([]);
});

test('an approval outlasts a restart of both replicas, and one of 50 racing retries spends it', async () => {
  const count = async (replica: number) => (await at(replica, 'POST', 'tools/piped_count', '{}')).content[0].text;
  const before = Number(await count(0));
  await askAbout('piped', 'count');
  expect(await count(0)).toContain('has not run');
  const [{ id }] = await at(1, 'GET', 'approvals');
  await at(1, 'POST', `approvals/${id}`, '{}');
  await cortex.kubectl('rollout', 'restart', 'deployment/agentgateway');
  await cortex.rolledOut('agentgateway');
  await findReplicas();

  const retries = Promise.all(Array.from({ length: 50 }, (_, turn) => count(turn % 2)));
  expect((await retries).filter((text) => !/did not run|has not run/.test(text))).toEqual([String(before + 1)]);
  await askAbout('piped', 'greet');
  expect(await count(1)).toBe(String(before + 2));
});
