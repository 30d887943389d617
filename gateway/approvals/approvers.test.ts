// An `ask` rule with approvers, at two replicas that share a store. The clock is moved in place of waiting.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { browserOf } from '../../testing/provider.ts';
import { startFixture } from '../../testing/fixture.ts';
import { modern, toolCall } from '../../testing/wire.ts';
import { routeTo, twoReplicas } from '../connections/testing/replicas.ts';
import { APPROVALS, LIMITS } from './records.ts';

vi.setConfig({ testTimeout: 90_000 });

const rule = (...emails) => ({ when: "tool == 'count'", message: 'Counting <b> @all.', approvers: { emails } });

async function start(ask = [rule('Grace@example.com')]) {
  const fixture = await startFixture(['--era', 'modern']);
  onTestFinished(fixture.stop);
  const cortex = await twoReplicas(routeTo({ url: fixture.url, isolation: 'shared', guardrails: { ask } }));
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  const records = (at) => cortex.gateways[at].store.entries(APPROVALS).map(([, one]) => one);
  const count = async (name, given = { n: 1 }, at = 0) =>
    (await cortex.send(name, toolCall('s_count', given), at)).result.content[0].text;

  async function api(headers, method, path = '') {
    const response = await fetch(`${cortex.origins[1]}/console/api/approvals${path}`, { method, headers });
    return { status: response.status, body: await response.json() };
  }
  const as = async (name, ...rest) => api(await cortex.headersOf(name), ...rest);

  /** Resolves once both replicas have the request of a call that is then still held. */
  async function held(name, given) {
    const known = records(1).map(({ id }) => id);
    const answer = count(name, given);
    const fresh = () => records(1).find(({ id }) => !known.includes(id));
    await expect.poll(fresh).toBeDefined();
    return { answer, id: fresh().id };
  }

  /** Makes a call, and lets its hold run out. */
  async function waiting(name, given) {
    const { answer, id } = await held(name, given);
    vi.setSystemTime(Date.now() + LIMITS.holdMs);
    expect(await answer).toMatch(new RegExp(`^This call has not run. It waits for approval, as request ${id}`));
    return id;
  }
  const runs = async () =>
    JSON.parse(await cortex.text('ci', 'history')).calls.filter((call) => JSON.stringify(call).includes('count'))
      .length;
  return { cortex, records, count, api, as, held, waiting, runs };
}

test('a call is held at one replica and approved at the other, and the audit names who decided', async () => {
  const { cortex, as, held } = await start();
  const { answer, id } = await held('ada', { big: JSON.rawJSON('12345678901234567890') });
  expect((await as('grace', 'GET')).body).toMatchObject([
    { id, person: 'ada@example.com', arguments: '{"big":12345678901234567890}', mayDecide: true },
  ]);
  expect([(await as('ada', 'GET')).body[0].mayDecide, (await as('bob', 'GET')).body]).toEqual([false, []]);
  const statusOf = async (name) => (await as(name, 'POST', `/${id}`)).status;
  expect([await statusOf('ada'), await statusOf('bob'), await statusOf('ci'), await statusOf('grace')]).toEqual([
    403, 404, 404, 200,
  ]);
  expect(await answer).toBe('1');
  const line = { sub: 'ada', askedBy: 'ask[0]', approval: id, decidedBy: 'grace@example.com' };
  expect([cortex.audited('sending'), cortex.audited('call'), cortex.audited('approval given')]).toMatchObject([
    [line],
    [line],
    [{ sub: 'grace', approval: id }],
  ]);
});

test('of 50 racing retries exactly one runs, and neither other arguments nor another caller spend the approval', async () => {
  const { count, as, waiting, runs } = await start();
  const id = await waiting('ada', { a: 1, b: 2 });
  await as('grace', 'POST', `/${id}`);
  for (const [name, given] of [
    ['ada', { a: 1, b: 3 }],
    ['bob', { a: 1, b: 2 }],
    ['ci', { a: 1, b: 2 }],
  ])
    expect(await waiting(name, given)).not.toBe(id);
  expect(await runs()).toBe(0);

  const retries = Promise.all(Array.from({ length: 50 }, (_, at) => count('ada', { b: 2, a: 1 }, at % 2)));
  await expect.poll(runs).toBe(1);
  // A retry that came after the approval was spent has made a new request, and is held.
  using _clock = setInterval(() => vi.setSystemTime(Date.now() + LIMITS.holdMs), 1000);
  expect((await retries).filter((text) => !/did not run|has not run/.test(text))).toEqual(['1']);
  expect(await runs()).toBe(1);
});

test('an approval that has expired, a refusal, a cancelled call and a lost grant run nothing', async () => {
  const { cortex, count, as, held, waiting, runs } = await start();
  const first = await waiting('ci', { n: 1 });
  await as('grace', 'POST', `/${first}`);
  vi.setSystemTime(Date.now() + LIMITS.spendMs + 1000);
  const second = await waiting('ci', { n: 1 });
  await as('grace', 'DELETE', `/${second}`);
  expect(await count('ci', { n: 1 })).toBe(`grace@example.com refused this call (request ${second}).`);

  const leave = new AbortController();
  const [body, headers] = modern(
    toolCall('s_count', { n: 2 }),
    {},
    { ...(await cortex.headersOf('ci')), 'content-type': 'application/json' },
  );
  void fetch(`${cortex.origins[0]}/mcp`, {
    method: 'POST',
    body: JSON.stringify(body),
    headers,
    signal: leave.signal,
  }).catch(() => {});
  await expect.poll(async () => (await as('grace', 'GET')).body).toHaveLength(1);
  leave.abort();
  await expect.poll(() => cortex.audited('call').at(-1).outcome).toBe('cancelled');
  expect((await as('grace', 'POST', `/${(await as('grace', 'GET')).body[0].id}`)).status).toBe(200);

  const { answer, id } = await held('ci', { n: 3 });
  cortex.update({
    workspaces: cortex.routes.workspaces.map((one) => ({
      ...one,
      grants: [{ name: 's', tools: { deny: ['count'] } }],
    })),
  });
  await as('grace', 'POST', `/${id}`);
  expect([await answer, await runs()]).toEqual(['This call was approved, but is no longer granted.', 0]);
});

test("every rule needs its own approver, and the caller's own approval counts only from a browser", async () => {
  const { cortex, api, as, held } = await start([rule('ada@example.com'), rule('grace@example.com')]);
  const { answer, id } = await held('ada');
  expect((await as('grace', 'POST', `/${id}`)).body).toEqual({ isApproved: false });
  expect((await as('ada', 'POST', `/${id}`)).status).toBe(403);
  const browser = browserOf('ada');
  await browser.visit(`${cortex.origins[0]}/console/login`, { until: `${cortex.origins[0]}/console/` });
  expect((await api({ cookie: browser.cookie(cortex.origins[0]) }, 'POST', `/${id}`)).body).toEqual({
    isApproved: true,
  });
  expect(await answer).toBe('1');
});

test('the webhook is told once, with no argument and no markup, and too large a call is refused', async () => {
  const told = [];
  const chat = createServer(
    (request, response) => void json(request).then((body) => response.end(String(told.push(body)))),
  );
  await once(chat.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => chat.close().closeAllConnections());
  const { cortex, count, waiting } = await start();
  cortex.update({ approvalWebhook: `http://127.0.0.1:${chat.address().port}/hook` });
  const id = await waiting('ada', { secret: 'planted' });
  const text = `ada@example.com wants to call count at s. Counting &lt;b&gt; @\u200Ball.\nRequest ${id}: ${cortex.origins[0]}/console/#view=approvals`;
  await expect.poll(() => told).toEqual([{ text }]);
  expect(await count('ada', { text: 'x'.repeat(LIMITS.argumentBytes) })).toContain('at most 128 KiB of arguments');
});

test.each([
  [{ deny: [{ when: 'true', message: 'Not any more.' }] }, 'Not any more.'],
  [{ ask: [rule('bob@example.com')] }, 'its rules changed while it waited'],
])('a rule that is added while a call waits holds for it: %#', async (guardrails, said) => {
  const { cortex, as, held, runs } = await start();
  const { answer, id } = await held('ada');
  cortex.update({ guardrails });
  await as('grace', 'POST', `/${id}`);
  expect(await answer).toContain(said);
  cortex.update({ guardrails: undefined });
  expect(await runs()).toBe(0);
});

test("a workspace that is made again sees neither the earlier one's requests nor its calls", async () => {
  const { cortex, as, waiting } = await start();
  await waiting('ci');
  const seen = async () => {
    const calls = await fetch(`${cortex.origins[0]}/console/api/calls`, { headers: await cortex.headersOf('ci') });
    return [(await as('ci', 'GET')).body.length, (await calls.json()).calls.length];
  };
  expect(await seen()).toEqual([1, 1]);
  cortex.update({ workspaces: cortex.routes.workspaces.map((one) => ({ ...one, uid: '2/b' })) });
  expect(await seen()).toEqual([0, 0]);
});
