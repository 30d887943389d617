// `cortex tools`, `call` and `status` against `cortex dev`, and what its log says of a failed call.
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fixtureCommand, secret, server, startDev } from '../../testing/cortex.ts';
import { newHome } from '../../testing/home.ts';
import { argumentsIn } from './arguments.ts';

vi.setConfig({ testTimeout: 120_000 });

async function start(resources, env = {}) {
  const home = newHome();
  const dev = await startDev(resources, { env: { XDG_STATE_HOME: join(home.path, '.local/state'), ...env } });
  onTestFinished(dev.stop);
  return { dev, cortex: (...words) => home.run(words), home };
}

const command = fixtureCommand('legacy');

test('tools lists, searches and describes, and call prints the result or says why there is none', async () => {
  const { dev, cortex } = await start([server('s', { command, tools: { deny: ['big'] } })]);
  expect((await cortex('tools', 'COUNTS', 'session')).stdout).toMatch(/^s_count\nCounts its calls/);
  expect(JSON.parse((await cortex('tools', '-o', 'json')).stdout).map(({ name }) => name)).toContain('s_wait');
  expect([(await cortex('call', 's_count')).stdout, (await cortex('call', 's_count')).stdout]).toEqual(['1\n', '2\n']);
  expect((await cortex('call', 's_wait', 'ms:=1', '--json', '{"label":"a=b"}')).stdout).toBe('a=b\n');

  expect(await cortex('call', 's_cuont')).toMatchObject({
    code: 1,
    stderr: 'cortex: Unknown tool: "s_cuont"; did you mean "s_count"?\n',
  });
  await dev.says(/s tools\/call not found .*did you mean "s_count"/);
  expect((await cortex('call', 'count')).stderr).toContain('did you mean "s_count"');
  expect((await cortex('call', 's_bigg')).stderr).not.toContain('"s_big"');
  await cortex('call', 's_big');
  await dev.says(/s big denied \(denied by grant\)/);

  const failure = JSON.stringify({ content: [{ type: 'text', text: 'path must be absolute' }], isError: true });
  expect(await cortex('call', 's_reply_raw', '--json', JSON.stringify({ json: failure }))).toMatchObject({
    code: 1,
    stdout: 'path must be absolute\n',
  });
  await dev.says(/s reply_raw tool_error .*path must be absolute/);
});

test("a crash shows the server's last words in the log and in status, without its secrets, and not to the caller", async () => {
  const script = `console.error('bad key ' + process.env.KEY); await import(${JSON.stringify(command[1])})`;
  const env = [{ name: 'KEY', valueFrom: { secretKeyRef: { name: 'keys', key: 'KEY' } } }];
  const { dev, cortex } = await start([
    secret('keys', { KEY: 'planted-value' }),
    server('s', { command: [command[0], '--input-type=module', '-e', script, '--', ...command.slice(2)], env }),
    server('keyless', { command, env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'keys', key: 'NOT_SET' } } }] }),
  ]);
  const { stderr } = await cortex('call', 's_exit');
  expect(stderr).toMatch(/exited with code 3(?![^]*bad key)/);
  await dev.says(/s exit error .*exited with code 3.*bad key \*\*\*/);
  expect((await cortex('status', 's')).stdout).toContain('| bad key ***');
  const { stdout } = await cortex('status');
  expect(stdout).toMatch(/^keyless +left out +0\n[^]*keyless: Secret "keys" has no key "NOT_SET"/m);
  expect(dev.output()).toContain(/http\S+#key=\S+/.exec(stdout)[0]);
  expect(dev.output()).not.toContain('planted');
});

test("a server gets a desktop's variables, and no others", async () => {
  const desktop = {
    DISPLAY: ':1',
    XDG_RUNTIME_DIR: '/run/user/1',
    DOCKER_HOST: 'unix:///a',
    SSL_CERT_FILE: '/a.pem',
  };
  const { cortex } = await start([server('s', { command })], { ...desktop, GITHUB_TOKEN: 'a', SSH_AUTH_SOCK: '/a' });
  const { env } = JSON.parse((await cortex('call', 's_whoami')).stdout);
  expect(env).toMatchObject(desktop);
  expect([env.GITHUB_TOKEN, env.SSH_AUTH_SOCK]).toEqual([undefined, undefined]);
});

test('with no gateway, the command says what to start', async () => {
  expect((await newHome().run(['tools', '--url', 'http://127.0.0.1:1'])).stderr).toContain('start cortex dev');
});

test("the tool's schema says whether a value is text or JSON", () => {
  const properties = {
    id: { type: 'string' },
    limit: { anyOf: [{ type: 'integer' }, { type: 'null' }] },
    tags: { type: 'array' },
    any: {},
  };
  const read = (...pairs) => JSON.stringify(argumentsIn(pairs, { name: 't', inputSchema: { properties } }));
  expect(read('id=007', 'limit=12345678901234567890', 'tags=["a"]', 'any=a=b', 'other:={}')).toBe(
    '{"id":"007","limit":12345678901234567890,"tags":["a"],"any":"a=b","other":{}}',
  );
  expect(() => read('tags=a')).toThrow('tags must be JSON of the type array');
  expect(() => read('limt=1')).toThrow('did you mean "limit"?');
  expect(() => read('id')).toThrow('KEY=VALUE');
});
