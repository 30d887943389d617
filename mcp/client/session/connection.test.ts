import { afterEach, expect, test, vi } from 'vitest';
import { CODE } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { UpstreamFailure } from '../failure.ts';
import { scriptedConnection, toolCall } from '../testing/transport.ts';

afterEach(() => vi.useRealTimers());

const ELICIT = { id: 'q', method: 'elicitation/create', params: { message: 'Sure?' } };
const answerTo = (sent) => vi.waitUntil(() => sent.find(({ id }) => id === 'q'), { interval: 1 });

test('replies reach their own calls in any order, also with their ids as text', async () => {
  const { connection, sent, say } = scriptedConnection();
  const [first, second] = [connection.request(toolCall()), connection.request(toolCall())];
  say({ id: String(sent[1].id), result: { of: 2 } });
  say({ id: sent[0].id, result: { of: 1 } });
  expect([(await first).get('of'), (await second).get('of')]).toEqual([1, 2]);
});

test("a reply with another request's id fails only the request whose response it came on", async () => {
  const { connection, sent, say } = scriptedConnection({ kind: 'http' });
  const [first, second] = [connection.request(toolCall()), connection.request(toolCall())];
  say({ id: sent[1].id, result: { of: 1 } }, sent[0].id);
  say({ id: sent[1].id, result: { of: 2 } }, sent[1].id);
  await expect(first).rejects.toThrow("another request's id");
  expect((await second).get('of')).toBe(2);
});

test("progress goes to its own call, under the caller's token", () => {
  const { connection, sent, say } = scriptedConnection();
  const calls = [1, 2].map(() => toolCall({ meta: { progressToken: 'same' }, notify: vi.fn() }));
  for (const call of calls) void connection.request(call);
  const method = 'notifications/progress';
  say({ method, params: { progressToken: sent[1].params._meta.progressToken, progress: 5 } });
  expect(calls.map(({ notify }) => notify.mock.calls)).toEqual([
    [],
    [[{ method, params: { progressToken: 'same', progress: 5 } }]],
  ]);
});

test('a cancelled call is cancelled at the server, and one that was cancelled before is never sent', async () => {
  const { connection, sent } = scriptedConnection();
  const call = toolCall();
  const outcome = connection.request(call);
  call.cancellation.cancel();
  await expect(outcome).rejects.toMatchObject({ code: CODE.cancelled });
  await expect(connection.request(call)).rejects.toMatchObject({ code: CODE.cancelled });
  expect(sent.slice(1)).toMatchObject([{ method: 'notifications/cancelled', params: { requestId: sent[0].id } }]);
});

test('at its end, a call that was sent may have run, and a later call has not', async () => {
  const { connection, sent } = scriptedConnection();
  const early = connection.request(toolCall());
  await connection.close(new UpstreamFailure('ProcessExited', 'it exited'));
  await expect(early).rejects.toMatchObject({ reason: 'ProcessExited', unexecuted: false });
  await expect(connection.request(toolCall())).rejects.toMatchObject({ reason: 'ProcessExited', unexecuted: true });
  expect(sent).toHaveLength(1);
});

test('a reply that is not JSON fails its call at once', async () => {
  const { connection, sent, say } = scriptedConnection();
  const outcome = connection.request(toolCall());
  say(`{"jsonrpc":"2.0","id":${sent[0].id},"result":{"value":NaN}}`);
  await expect(outcome).rejects.toMatchObject({ reason: 'BadReply' });
});

test.each([
  ['is still open', () => {}, 'error'],
  ['has been answered late', (say, id) => say({ id, result: {} }), 'result'],
  ['is old', () => vi.advanceTimersByTime(LIMITS.cancelledCallMs + 1), 'result'],
])("a question while another client's cancelled call %s", async (_, meanwhile, expected) => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const { connection, sent, say } = scriptedConnection({ owner: 'a' });
  const [cancelled, running] = ['one', 'two'].map((clientId) =>
    toolCall({ clientId, ask: async () => ({ action: 'accept' }) }),
  );
  connection.request(cancelled).catch(() => {});
  cancelled.cancellation.cancel();
  void connection.request(running);
  meanwhile(say, sent[0].id);
  say(ELICIT);
  expect(await answerTo(sent)).toHaveProperty(expected);
});

test('a question is withdrawn from the caller when its call ends, and the server gets an error for it', async () => {
  const { connection, sent, say } = scriptedConnection({ owner: 'a' });
  const ask = vi.fn(() => new Promise(() => {}));
  const outcome = connection.request(toolCall({ ask }));
  say(ELICIT);
  say({ id: sent[0].id, result: {} });
  await outcome;
  expect(ask.mock.calls[0][1].reason).toBeDefined();
  expect(await answerTo(sent)).toHaveProperty('error');
});

test('on a connection that all owners share, a question reaches no caller', async () => {
  const { connection, sent, say } = scriptedConnection();
  const ask = vi.fn();
  void connection.request(toolCall({ ask }));
  say(ELICIT);
  expect((await answerTo(sent)).error.message).toContain('No call is running');
  expect(ask).not.toHaveBeenCalled();
});
