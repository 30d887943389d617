// What a collector is sent while a person logs in to Cortex and to a server.
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../store/testing/temporary.ts';
import { collector } from '../../telemetry/testing/collector.ts';
import { readExports } from '../../telemetry/testing/otlp.ts';
import { server, startDev, workspace } from '../../testing/cortex.ts';
import { APPLICATION, browserOf, startProvider } from '../../testing/provider.ts';
import { modern, post, toolCall } from '../../testing/wire.ts';
import { clientAt } from '../oauth/testing/install.ts';
import { startHosted } from './testing/hosted.ts';
import { linkIn } from './testing/replicas.ts';

test('no span, metric or log record holds a token, even one that the server quotes', { timeout: 120_000 }, async () => {
  await using provider = await startProvider();
  using hosted = await startHosted();
  const { env, bodies } = await collector();
  const [staff] = workspace('staff', { servers: [{ name: '*' }], oidc: { groups: ['staff'] } });
  await using dev = await startDev([server('s', { url: hosted.url }), staff], {
    args: [...provider.dev.args, '--audit-arguments'],
    env: { ...provider.dev.env, ...env, XDG_STATE_HOME: temporaryFolder() },
  });
  const browser = browserOf('ada');
  const own = await (await clientAt(dev.origin)).logIn(browser);
  const call = (tool, token = own.access_token, given = {}) =>
    post(dev.url, ...modern(toolCall(`s_${tool}`, given), {}, { authorization: `Bearer ${token}` }));

  await browser.visit(linkIn(await call('whoami')), { form: { action: 'connect' } });
  hosted.refuseTokens();
  expect((await call('whoami')).result.content[0].text).toBe('whoami by ada');
  expect((await call('whoami', own.access_token, { quote: true })).result.isError).toBe(true);
  await call('half');
  expect((await call('whoami', own.refresh_token)).status).toBe(401);
  await dev.stop();

  const { spans, logs } = readExports(bodies);
  expect(spans.map(({ name }) => name)).toEqual(expect.arrayContaining(['tools/call whoami', 'tools/call half']));
  expect(logs.map(({ attributes }) => attributes.sub)).toContain('ada');
  expect(hosted.seen.grants).toContain('refresh_token');
  const secrets = [own.access_token, own.refresh_token, APPLICATION.secret, ...provider.issued, ...hosted.seen.issued];
  expect(secrets.filter((secret) => bodies.join().includes(secret.slice(-20)))).toEqual([]);
});
