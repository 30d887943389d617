// Which requests are free under a rate limit: only the one that continues a call, and only once.
import { expect, onTestFinished, test } from 'vitest';
import { modernServer } from '../../guardrails/testing/server.ts';
import { connect, type Loose } from '../../../testing/clients.ts';
import { server, startDev, workspace } from '../../../testing/cortex.ts';
import { bearer, modern, post, rpc } from '../../../testing/wire.ts';

const RATE_LIMITED = -31_008;
const QUESTION = {
  method: 'elicitation/create',
  params: { message: 'Sure?', requestedSchema: { type: 'object', properties: {} } },
};
const YES = { sure: { action: 'accept', content: {} } };

/** It asks `rounds` times, and counts them in its state. With `stateless` it asks until it has an answer. */
function act({ arguments: { rounds = 1, stateless }, requestState = 'round 0', inputResponses }: Loose) {
  const round = Number(requestState.split(' ')[1]);
  if (stateless ? inputResponses : round >= rounds) return { content: [{ type: 'text', text: 'done' }] };
  const state = stateless ? undefined : `round ${round + 1}`;
  return { resultType: 'input_required', inputRequests: { sure: QUESTION }, requestState: state };
}

async function limitedTo(callsPerMinute: number) {
  const url = await modernServer(act);
  const spec = { servers: [{ name: '*' }], rateLimit: { callsPerMinute } };
  const dev = await startDev([
    server('s', { url }),
    server('t', { url }),
    ...workspace('a', spec),
    ...workspace('b', spec),
  ]);
  onTestFinished(dev.stop);
  async function send(params: object, as = 'a') {
    const request = rpc('tools/call', { name: 's_act', arguments: {}, ...params });
    const { result, error } = await post(dev.url, ...modern(request, { elicitation: {} }, bearer(as)));
    return error?.code ?? result.resultType;
  }
  return { dev, send };
}

test.for([
  ['a state', { arguments: {} }, { requestState: 'round 1', inputResponses: YES }],
  ['no state', { arguments: { stateless: true } }, { inputResponses: YES }],
] as const)('after a question with %s, only the same call with the answer is free, once', async ([, call, answer]) => {
  const { send } = await limitedTo(1);
  for (const as of ['b', 'a']) await send(as === 'a' ? call : { arguments: { rounds: 0 } }, as);
  const retry = { ...call, ...answer };
  const others = [
    { ...retry, name: 's_other' },
    { ...retry, name: 't_act' },
    { ...retry, arguments: { ...call.arguments, table: 'users' } },
    { ...retry, requestState: 'round 2' },
    { ...call, inputResponses: { another: YES.sure } },
    { ...call, inputResponses: {} },
    call,
  ];
  for (const other of others) expect(await send(other)).toBe(RATE_LIMITED);
  expect(await send(retry, 'b')).toBe(RATE_LIMITED);
  expect([await send(retry), await send(retry)]).toEqual(['complete', RATE_LIMITED]);
});

test('two calls that are alike can each be continued', async () => {
  const { send } = await limitedTo(2);
  const retry = { requestState: 'round 1', inputResponses: YES };
  const outcomes = [await send({}), await send({}), await send(retry), await send(retry), await send(retry)];
  expect(outcomes).toEqual(['input_required', 'input_required', 'complete', 'complete', RATE_LIMITED]);
});

test('a server that never stops asking is not free for ever', async () => {
  const { send } = await limitedTo(1);
  let round = 0;
  while ((await send({ arguments: { rounds: 50 }, requestState: `round ${round}` })) === 'input_required') round++;
  expect(round).toBe(33);
});

test('a gateway that did not see the question serves the answer, and counts it', async () => {
  const { send } = await limitedTo(1);
  const retry = { requestState: 'round 1', inputResponses: YES };
  expect([await send(retry), await send(retry)]).toEqual(['complete', RATE_LIMITED]);
});

test.for([{ rounds: 3 }, { stateless: true }])('the rounds of a legacy client count as one call: %j', async (args) => {
  const { dev } = await limitedTo(1);
  await using client = await connect('v1', dev.url, { as: 'a', elicit: () => YES.sure });
  expect(await client.text('s_act', args)).toBe('done');
  await expect(client.call('s_act', args)).rejects.toThrow('over its limit');
});
