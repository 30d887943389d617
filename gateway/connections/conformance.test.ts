// The conformance suite's OAuth scenarios, with `cortex dev` as the client and this test as its agent and its browser.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../store/testing/temporary.ts';
import { runClientConformance } from '../../testing/conformance/run.ts';
import { secret, server, startDev } from '../../testing/cortex.ts';
import { browserOf } from '../../testing/provider.ts';
import { modern, post, toolCall } from '../../testing/wire.ts';

const CLIENT_CREDENTIALS = ['auth/client-credentials-basic', 'auth/client-credentials-jwt'];
const NOT_OFFERED = /dpop|enterprise|wif/;
/** The scenarios in which a client has to stop. */
const REFUSED = /retry-limit|mismatch|iss-(supported-missing|wrong-issuer|unexpected|normalized)/;

function resourcesOf(name, { scenario, url, context }) {
  const { client_id: clientId, client_secret: given, private_key_pem: key } = context;
  const from = { secretKeyRef: { name, key: 'value' } };
  const grant = CLIENT_CREDENTIALS.includes(scenario) ? 'clientCredentials' : undefined;
  const application = clientId && { clientId, grant, [key ? 'privateKeyFrom' : 'clientSecretFrom']: from };
  // The scenario demands this very URL, and Cortex's own document is at another.
  const document =
    scenario === 'auth/basic-cimd' ? { clientId: 'https://conformance-test.local/client-metadata.json' } : undefined;
  return [server(name, { url, oauth: application ?? document }), secret(name, { value: key ?? given ?? '' })];
}

/** It follows every link that it is given, so only Cortex can end a loop. */
async function play(dev, name) {
  for (let links = 0; links < 10; links++) {
    const { result, error } = await post(dev.url, ...modern(toolCall(`${name}_test-tool`)));
    const text = error?.message ?? result.content[0].text;
    const link = /http\S+\/oauth\/connect\S+/.exec(text)?.[0];
    if (!link) return text;
    const page = await browserOf('user').visit(link);
    if (page.status !== 200) return page.text;
  }
  return 'links without end';
}

test.each([
  ['2025-11-25', 14],
  ['2026-07-28', 25],
] as const)('%s: all %i scored scenarios pass', { timeout: 200_000 }, async (revision, count) => {
  await using dev = await startDev([], { env: { XDG_STATE_HOME: temporaryFolder() } });
  const [resources, outcomes] = [[], {}];
  let saving = Promise.resolve();
  async function take(request, response) {
    const given = await json(request);
    if (given.scenario.startsWith('auth/') && !NOT_OFFERED.test(given.scenario)) {
      const name = given.scenario.slice('auth/'.length);
      resources.push(...resourcesOf(name, given));
      await (saving = saving.then(() => dev.save(resources)));
      await dev.says(new RegExp(`McpServer ${name}: `));
      outcomes[given.scenario] = await play(dev, name);
    }
    response.writeHead(200, { connection: 'close' }).end();
  }
  await using player = createServer((request, response) => void take(request, response));
  await once(player.listen(0, '127.0.0.1'), 'listening');
  const results = await runClientConformance(`http://127.0.0.1:${player.address().port}`, revision);

  const scored = Object.keys(results).filter((name) => name.startsWith('auth/') && results[name].scored);
  expect(scored).toHaveLength(count);
  for (const name of [...scored, ...CLIENT_CREDENTIALS]) {
    expect.soft(results[name], name).toMatchObject({ failures: [], passed: expect.toSatisfy((passed) => passed > 0) });
    const outcome = REFUSED.test(name) ? /not from the issuer|another resource|login was not given/ : /^test$/;
    expect.soft(outcomes[name], name).toMatch(outcome);
  }
});
