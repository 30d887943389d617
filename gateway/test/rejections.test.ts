// A status may be about one call, about the session, or about the credential. Each gets its own treatment.
import { expect, test } from 'vitest';
import { server, startDev } from '../../testing/cortex.ts';
import { mock } from '../../testing/servers/odd-servers.ts';
import { post, toolCall } from '../../testing/wire.ts';

/** A server that answers `status` to a session that it does not know, and to a credential that it has withdrawn. */
async function restartable(status: number, { openHandshake = false } = {}) {
  const state = { sessions: new Set<unknown>(), made: 0, runs: 0, withdrawn: false };
  const upstream = await mock(
    ({ id, method, params }, response, { headers }) => {
      const session = headers['mcp-session-id'];
      const refused = state.withdrawn && !(openHandshake && method === 'initialize');
      if (refused || (session && !state.sessions.has(session))) return response.writeHead(status).end('Nein');
      if (method === 'DELETE') state.sessions.delete(session);
      if (method === 'initialize') {
        state.sessions.add(String(++state.made));
        response.setHeader('mcp-session-id', state.made);
      }
      if (method !== 'tools/call') return false;
      state.runs++;
      if (!params.arguments.crash) return response.end(JSON.stringify({ id, result: { content: [], session } }));
      state.sessions.clear();
      return response.writeHead(status).end();
    },
    { sessions: false },
  );
  const dev = await startDev([server('s', { url: upstream.url })]);
  const call = (args = {}) => post(`${dev.origin}/sse`, toolCall('s_act', args));
  return { ...dev, state, call };
}

test.each([401, 403, 410, 422])('a session that is answered %i after a restart is replaced', async (status) => {
  await using dev = await restartable(status);
  await dev.call();
  dev.state.sessions.clear();
  expect(await dev.call()).toHaveProperty('result');
  expect(dev.state.runs).toBe(2);
  expect(dev.output()).not.toContain('failing');
});

test('a 500 for the whole session replaces it, and the call that may have caused it is not sent again', async () => {
  await using dev = await restartable(500);
  await dev.call();
  expect((await dev.call({ crash: true })).error.message).toContain('HTTP 500');
  expect(dev.state.runs).toBe(2);
  expect(await dev.call()).toHaveProperty('result');
});

test.each([
  [401, false, 'Unauthorized'],
  [403, false, 'Unauthorized'],
  [401, true, 'Unauthorized'],
  [503, false, 'HttpError'],
])('%i for new sessions too keeps the old one (open handshake: %s)', async (status, openHandshake, reason) => {
  await using dev = await restartable(status, { openHandshake });
  const { session } = (await dev.call()).result;
  dev.state.withdrawn = true;
  expect((await dev.call()).error.data.reason).toBe(reason);
  await dev.says(new RegExp(`s: failing: .*${status}`));
  dev.state.withdrawn = false;
  expect((await dev.call()).result.session).toBe(session);
});

test.each([false, true])("a tool's own 401 or 403 passes through (sessions: %s)", async (sessions) => {
  const error = { code: -32_001, message: 'Session not found: log in to the shop', data: { shop: 1 } };
  const upstream = await mock(
    ({ id, method, params }, response) =>
      method === 'tools/call' &&
      response.writeHead(params.arguments.status).end(params.arguments.bare ? 'No' : JSON.stringify({ id, error })),
    { sessions },
  );
  await using dev = await startDev([server('s', { url: upstream.url })]);
  const errorOf = async (args: object) => (await post(`${dev.origin}/sse`, toolCall('s_act', args))).error;
  const bare = await errorOf({ status: 403, bare: true });
  expect(bare).toMatchObject({ message: expect.stringContaining('answered HTTP 403'), data: { reason: 'HttpError' } });
  expect([await errorOf({ status: 401 }), await errorOf({ status: 403 })]).toEqual([error, error]);
  expect([upstream.count('tools/call'), upstream.count('DELETE')]).toEqual([3, 0]);
  expect(dev.output()).not.toContain('failing');
});
