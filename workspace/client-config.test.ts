import * as toml from '@decimalturn/toml-patch';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { AGENTS } from './agents.ts';
import { withGateway } from './client-config.ts';

const url = 'http://agentgateway:8080/mcp';
const endpoint = { url, token: 'secret' };
const headers = { Authorization: 'Bearer secret' };
const token = fc.stringMatching(/^[!-~]{16,40}$/);
const seeded = { seed: 5, numRuns: 100 };

test.each([
  ['copilot', { mcpServers: { cortex: { type: 'http', url, headers } } }],
  ['antigravity', { mcpServers: { cortex: { serverUrl: url, headers } } }],
  ['claude', { mcpServers: { cortex: { type: 'http', url, headers } } }],
  ['gemini', { mcpServers: { cortex: { type: 'http', url, headers } } }],
  ['codex', { mcp_servers: { cortex: { url, http_headers: headers } } }],
] as const)('%s gets its own shape', (name, shape) => {
  const text = withGateway('', AGENTS[name], endpoint);
  expect(name === 'codex' ? toml.parse(text) : JSON.parse(text)).toEqual(shape);
});

test("JSON keeps its comments, its digits and what was added to Cortex's entry", () => {
  const before = `{\n  // mine\n  "id": 12345678901234567890,\n  "mcpServers": { "cortex": { "trust": true } },\n}`;
  const after = withGateway(before, AGENTS.gemini, endpoint);
  for (const kept of ['// mine', '12345678901234567890', '"trust": true', 'Bearer secret'])
    expect(after).toContain(kept);
});

test('any JSON settings are kept through a rotation, and a second pass changes nothing', async () => {
  const settings = fc.dictionary(
    fc.stringMatching(/^[a-z]{1,8}$/),
    fc.jsonValue().filter((value) => !JSON.stringify(value).includes('__proto__')),
  );
  await fc.assert(
    fc.asyncProperty(settings, settings, token, async (own, servers, next) => {
      delete servers.cortex;
      const before = JSON.stringify({ ...own, mcpServers: servers });
      const after = withGateway(withGateway(before, AGENTS.claude, endpoint), AGENTS.claude, { url, token: next });
      const expected = JSON.parse(before);
      expected.mcpServers.cortex = { type: 'http', url, headers: { Authorization: `Bearer ${next}` } };
      expect(JSON.parse(after)).toEqual(expected);
      expect(withGateway(after, AGENTS.claude, { url, token: next })).toBe(after);
    }),
    seeded,
  );
});

test('TOML keeps its comments and other tables, whatever the token', async () => {
  const parts = [
    '[mcp_servers.own]\ncommand = "x" # why\n',
    '[projects."/workspace"]\ntrust_level = "trusted"\n',
    '[tui]\nratio = 1.0\n',
  ];
  await fc.assert(
    fc.asyncProperty(fc.shuffledSubarray(parts), token, async (tables, next) => {
      const before = ['# mine\nmodel = "m"\n', ...tables].join('\n');
      const after = withGateway(withGateway(before, AGENTS.codex, endpoint), AGENTS.codex, { url, token: next });
      for (const line of before.split('\n')) expect(after).toContain(line);
      const expected = toml.parse(before);
      const cortex = { url, http_headers: { Authorization: `Bearer ${next}` } };
      expect(toml.parse(after)).toEqual({ ...expected, mcp_servers: { ...expected.mcp_servers, cortex } });
    }),
    seeded,
  );
});

test.each(['{"half": ', '[]', '{"mcpServers": 3}'])('%s is refused, and so not overwritten', (text) => {
  expect(() => withGateway(text, AGENTS.copilot, endpoint)).toThrow(/at character|no object to hold/);
});
