import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { route, table, testSidecar, workspace } from '../../guardrails-sidecar/testing/tables.ts';
import { listen } from '../../mcp/server/http/app.ts';
import { temporaryStore } from '../../store/testing/temporary.ts';
import { prometheusText } from '../../telemetry/metrics.ts';
import { REPOSITORY } from '../../testing/cortex.ts';
import { startFixture } from '../../testing/fixture.ts';
import { startIssuer } from '../../testing/servers/issuer.ts';
import { post, rpc, session, toolCall } from '../../testing/wire.ts';
import { Gateway } from '../gateway.ts';
import { publicApp } from '../http/public.ts';
import { redactedArguments } from './arguments.ts';

const TOKEN = `ghp_${'a1B2'.repeat(9)}`;

test('the audit says who called what, from where, and who was refused', async () => {
  using issuer = await startIssuer();
  const fixture = await startFixture(['--era', 'legacy']);
  onTestFinished(fixture.stop);
  const server = { ...route('s'), headers: {}, target: { kind: 'url', transport: 'http', url: fixture.url } };
  const team = { ...workspace, oidc: { groups: ['eng'] }, grants: [{ name: 's', tools: { deny: ['exit'] } }] };
  const routes = { ...table(server), workspaces: [team] };
  routes.access = { ...routes.access, oidc: { issuer: issuer.issuer, audience: 'https://cortex.example.com' } };
  const lines = [];
  const log = pino({}, { write: (line) => lines.push(JSON.parse(line)) });
  const sidecar = await testSidecar([server]);
  const gateway = new Gateway({ log, sidecar: `127.0.0.1:${sidecar.port}`, store: await temporaryStore() });
  const app = await publicApp(gateway, { ownHosts: [], unready: () => undefined });
  onTestFinished(() => Promise.all([gateway.close(), app.close()]));
  const url = `http://127.0.0.1:${await listen(app, { host: '::', port: 0 })}/mcp`;
  gateway.update(routes);

  const as = (name, groups) => issuer.headersOf(name, 'https://cortex.example.com', { groups, azp: 'an-app' });
  const ada = await session(url, { ...(await as('ada', ['eng'])), 'x-forwarded-for': 'forged, 192.0.2.7' });
  await post(url, toolCall('s_greet', { name: 'hidden' }), ada);
  gateway.update({ ...routes, auditArguments: true });
  await post(url, toolCall('s_exit', { note: `use ${TOKEN}`, password: 'hunter2' }), ada);
  await post(url, toolCall('s_typed-by-mistake'), ada);
  await post(url, rpc('ping'), await as('bob', []));
  await post(url, rpc('ping'), await issuer.headersOf('ada', 'https://cortex.example.com', { exp: 1 }));
  await Promise.all(Array.from({ length: 30 }, () => post(url, rpc('ping'), { authorization: 'Bearer wrong-token' })));

  const who = {
    person: 'ada@example.com',
    sub: 'id-ada',
    client: 'wire',
    oauthClient: 'an-app',
    address: '192.0.2.7',
    via: '127.0.0.1',
    workspace: team.name,
    server: 's',
  };
  const audited = lines.filter(({ audit }) => audit);
  expect(audited.slice(0, 7)).toMatchObject([
    { msg: 'sending', ...who, tool: 'greet', callId: expect.any(String) },
    { msg: 'call', ...who, tool: 'greet', callId: audited[0].callId, decision: 'allowed', outcome: 'ok' },
    { msg: 'call', ...who, tool: 'exit', by: 'grant', arguments: '{"note":"use [REDACTED]","password":"[REDACTED]"}' },
    { msg: 'call', ...who, by: 'unknownName' },
    { msg: 'refused', person: 'bob@example.com', reason: expect.stringContaining('no workspace') },
    { msg: 'refused', reason: expect.stringContaining('"exp"') },
    { msg: 'refused', address: '127.0.0.1', reason: expect.stringContaining('belongs to no workspace') },
  ]);
  expect(JSON.stringify(lines)).not.toMatch(/hidden|by-mistake|wrong-token|eyJ/);
  const counts = (await prometheusText()).matchAll(/cortex_auth_failures_total\{.*cortex_reason="(\w+)".*\} (\d+)/g);
  expect(Array.from(counts, ([, reason, count]) => `${reason} ${count}`).sort()).toEqual([
    'expired 1',
    'invalid 30',
    'no_workspace 1',
  ]);
});

test('the line before a call is written by the time that the call may be sent', () => {
  const script = `
    import { createLogger } from '${join(REPOSITORY, 'telemetry/log.ts')}';
    import { CallRecord } from '${join(REPOSITORY, 'telemetry/calls.ts')}';
    await new CallRecord({ log: createLogger('gateway'), audit: true }, { method: 'tools/call', workspace: 'w' }).sending();
    process.kill(process.pid, 'SIGKILL');`;
  const { stdout, signal } = spawnSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' });
  expect([signal, JSON.parse(stdout)]).toMatchObject(['SIGKILL', { msg: 'sending', workspace: 'w' }]);
});

test('arguments are cut short, and no part of a secret shows wherever the cut falls', async () => {
  const property = fc.property(fc.integer({ min: 3900, max: 4200 }), fc.jsonValue({ maxDepth: 2 }), (length, other) => {
    const shown = redactedArguments({
      text: `${'x '.repeat(length / 2)}${TOKEN} end`,
      other,
      list: [TOKEN],
      apiKey: { a: 'hunter2' },
    });
    expect(shown).not.toMatch(/ghp_|hunter2/);
    expect(shown.length).toBeLessThanOrEqual(4097);
  });
  await fc.assert(property, { seed: 16, numRuns: 100 });
});
