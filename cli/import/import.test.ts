import * as fc from 'fast-check';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { expand, Values } from '../dev/values.ts';
import { formatFault } from '../files/fault.ts';
import { cortex, folderWith } from '../../testing/command.ts';
import { yamlStream } from '../files/documents.ts';
import { resourcesIn } from '../files/read.ts';
import { noSavedKeys } from '../saved-keys.ts';
import { entriesOf } from './config.ts';
import { convert } from './convert.ts';
import { Keys } from './keys.ts';

function imported(config: object | string, file = 'mcp.json') {
  const text = typeof config === 'string' ? config : JSON.stringify(config);
  const keys = new Keys('keys', noSavedKeys());
  const all = convert(entriesOf({ file, text }), keys);
  const yaml = yamlStream(all.flatMap(({ objects }) => objects));
  const { servers, faults, ...rest } = resourcesIn({ sources: [{ file: 'out.yaml', text: yaml }], faults: [] });
  expect(faults).toEqual([]);
  const specs = Object.fromEntries(servers.map(({ object }) => [object.metadata.name, object.spec]));
  /** What the first server's program gets under `cortex dev`, with the keys saved. */
  function launch() {
    const { command = [], args = [], ...spec } = servers[0].resource.spec;
    const { value: env } = new Values(rest, keys.withSaved(keys.taken.keys())).variables(spec);
    return { env, words: [...command, ...args].map((word) => expand(word, env)) };
  }
  const [notes, notInPod] = ['notes', 'notInPod'].map((kind) => all.flatMap((one) => one[kind]).map(formatFault));
  return { specs, notes, notInPod, yaml, launch, whole: all.every(({ objects }) => objects.length > 0) };
}

afterEach(() => vi.unstubAllEnvs());

const from = (key: string) => ({ secretKeyRef: { name: 'keys', key } });
const url = 'https://mcp.example.com/mcp';

test.for([
  [
    'Claude',
    { mcpServers: { a: { type: 'http', url, headers: { Authorization: 'Bearer ${API_TOKEN}' } } } },
    { url, headers: [{ name: 'Authorization', prefix: 'Bearer ', valueFrom: from('API_TOKEN') }] },
  ],
  [
    "Claude's projects",
    { projects: { '/app': { mcpServers: { a: { type: 'sse', url } } } } },
    { url, transport: 'sse' },
  ],
  [
    'VS Code',
    {
      inputs: [{ id: 'api-key' }],
      servers: { a: { type: 'stdio', command: 'npx', args: ['a', '--key=${input:api-key}'] } },
    },
    { command: ['npx', 'a', '--key=$(api_key)'], env: [{ name: 'api_key', valueFrom: from('api_key') }] },
  ],
  ["VS Code's settings", { mcp: { servers: { a: { url } } } }, { url }],
  [
    'Cursor',
    { mcpServers: { a: { command: 'npx -y a', env: { KEY: '${env:MY_KEY}' } } } },
    { command: ['npx', '-y', 'a'], env: [{ name: 'KEY', valueFrom: from('MY_KEY') }] },
  ],
  [
    'Copilot',
    { mcpServers: { a: { type: 'local', command: 'a', tools: ['get'] } } },
    { command: ['a'], tools: { allow: ['get'] } },
  ],
  ["Copilot's bare form", { a: { command: 'a', tools: ['*'] } }, { command: ['a'] }],
  [
    'Antigravity',
    { mcpServers: { a: { serverUrl: url, disabled: true, disabledTools: ['rm'] } } },
    { url, suspend: true, tools: { deny: ['rm'] } },
  ],
  [
    'Codex',
    `[mcp_servers.a]\nurl = "${url}"\nbearer_token_env_var = "A_TOKEN"\nenabled = false\ndisabled_tools = ["rm"]\ntool_timeout_sec = 90`,
    {
      url,
      headers: [{ name: 'Authorization', prefix: 'Bearer ', valueFrom: from('A_TOKEN') }],
      suspend: true,
      tools: { deny: ['rm'] },
      timeout: '90s',
    },
  ],
  [
    'opencode',
    { mcp: { a: { type: 'local', command: ['npx', 'a'], environment: { KEY: '{env:MY_KEY}' }, enabled: true } } },
    { command: ['npx', 'a'], env: [{ name: 'KEY', valueFrom: from('MY_KEY') }] },
  ],
  [
    'Zed',
    { context_servers: { a: { command: { path: 'uvx', args: ['a'], env: null }, settings: {} } } },
    { command: ['uvx', 'a'] },
  ],
  ['Gemini', { mcp: { excluded: ['a'] }, mcpServers: { a: { httpUrl: url } } }, { url, suspend: true }],
  [
    'the registry',
    {
      name: 'com.example/a',
      repository: { url: 'https://example.com/a' },
      packages: [
        {
          registryType: 'npm',
          identifier: '@example/a',
          version: '1.2.3',
          transport: { type: 'stdio' },
          packageArguments: [
            { type: 'named', name: '--mode', default: 'safe' },
            { type: 'named', name: '--rare' },
          ],
          environmentVariables: [{ name: 'A_KEY', isRequired: true, isSecret: true }],
        },
      ],
    },
    {
      command: ['npx', '-y', '@example/a@1.2.3', '--mode', 'safe'],
      env: [{ name: 'A_KEY', valueFrom: from('A_KEY') }],
    },
  ],
  [
    'mcp-remote',
    {
      mcpServers: {
        a: {
          command: 'npx',
          args: ['-y', 'mcp-remote@1', url, '--header', 'X-Team: a:b', '--header', 'Authorization:${AUTH}'],
          env: { AUTH: 'Bearer a' },
        },
      },
    },
    {
      url,
      headers: [
        { name: 'X-Team', value: 'a:b' },
        { name: 'Authorization', prefix: 'Bearer ', valueFrom: from('A_AUTHORIZATION') },
      ],
    },
  ],
  [
    'docker run',
    {
      mcpServers: {
        a: {
          command: 'docker',
          args: ['run', '-i', '--rm', '-e', 'TOKEN', '-e', 'MODE=ro', '-v', 'data:/data', 'mcp/a', 'stdio', '--rm'],
          env: { TOKEN: 'a' },
        },
      },
    },
    {
      image: 'mcp/a',
      transport: 'stdio',
      args: ['stdio', '--rm'],
      env: [
        { name: 'TOKEN', valueFrom: from('TOKEN') },
        { name: 'MODE', value: 'ro' },
      ],
      volumes: [{ name: 'volume-1', persistentVolumeClaim: { claimName: 'data' } }],
      volumeMounts: [{ name: 'volume-1', mountPath: '/data' }],
    },
  ],
] as const)('it reads the config of %s', ([, config, a]) => {
  const { specs, notes } = imported(config);
  expect({ specs, notes }).toEqual({ specs: { a }, notes: [] });
});

test('import takes comments, trailing commas and a BOM, and prints no credential', () => {
  const text = `\uFEFF{ // mine\r
    "servers": { /* two */
      "My Notes": { "command": "npx", "args": ["on"], "env": { "KEY": "planted-1" }, },
      "web": { "url": "${url}", "headers": { "X-Key": "planted-2" } },
    },
  }`;
  const { status, stdout, stderr } = cortex(['import', 'mcp.json'], { cwd: folderWith({ 'mcp.json': text }) });
  expect(status).toBe(0);
  expect(stdout + stderr).not.toContain('planted');
  expect(stderr).toContain('mcp.json:3: My Notes: it is named my-notes');
  expect(stderr).toContain('cortex-keys');
  expect(stderr).toContain('  KEY (my-notes: env.KEY)\n  WEB_X_KEY (web: headers.X-Key)');
  expect(cortex(['validate', '-f', '-'], { input: stdout }).stdout).toContain('No faults in 2 McpServers');
});

test('two values of one variable get a key each, and equal ones share theirs', () => {
  const using = (KEY: string) => ({ command: 'a', env: { KEY } });
  const { specs } = imported({ mcpServers: { a: using('1'), b: using('2'), c: using('1') } });
  expect(Object.values(specs).map(({ env }) => env[0].valueFrom)).toEqual([from('KEY'), from('KEY_2'), from('KEY')]);
});

test.for([
  [{ command: 'a', trust: true }, /trust is left out/],
  [{ command: 'a', env: { A: null } }, /env\.A is null/],
  [{ command: 'a', headers: { A: 'b' } }, /headers are left out/],
  [{ command: 'cmd', args: ['/c', 'npx', 'a'] }, /"cmd \/c" is left out/],
  [{ url, env: { A: 'b' } }, /env and args are left out/],
  [{ url, headers: { Accept: 'text/plain' } }, /header Accept is left out/],
] as const)('it says what does not carry over in %j', ([a, said]) => {
  expect(imported({ mcpServers: { a } })).toMatchObject({ notes: [expect.stringMatching(said)], whole: true });
});

test.for([
  {},
  'text',
  { command: 'a', url },
  { url: '${BASE}/mcp' },
  { url: 'https://me:planted@a/' },
  { type: 'ws', url },
  { url: `${url}?apiKey=planted` },
  { command: 'a', envFile: '/no/such/file' },
  { command: 'bash', args: ['${workspaceFolder}/run.sh'] },
])('the entry %j is reported, the others are printed, and the exit code is 1', (bad) => {
  const result = cortex(['import', '-'], { input: JSON.stringify({ mcpServers: { bad, good: { url } } }) });
  expect(result).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('name: good'),
    stderr: expect.stringContaining('bad: not imported: '),
  });
  expect(JSON.stringify(result)).not.toContain('planted');
});

test.for([
  ['{\n"servers": {"a": {} "b": {}}}', 'mcp.json:2: not JSON: comma expected'],
  ['```json\n{}\n```', 'remove the Markdown fence'],
  ['', 'mcp.json:1: not JSON: value expected'],
  ['{"name": "app"}', 'no server under'],
])('the file %j is refused with the cause', ([text, said]) => {
  expect(() => imported(text!)).toThrow(said);
});

test('any names, repeated or not, become as many valid ones', async () => {
  const name = fc.oneof(
    fc.string({ unit: 'grapheme', maxLength: 60 }),
    fc.constantFrom('a', 'A', 'a-2', 'mcp', 'x'.repeat(50)),
  );
  const property = fc.property(fc.array(name, { minLength: 1, maxLength: 6 }), (names) => {
    const entries = names.map((one) => `${JSON.stringify(one)}: {"url": "${url}"}`);
    expect(Object.keys(imported(`{"servers": {${entries.join()}}}`).specs)).toHaveLength(names.length);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test('arguments reach the program as they were written', async () => {
  vi.stubEnv('V', 'value');
  const word = fc.array(fc.constantFrom('$', '(', ')', 'A', ' ', '${V}')).map((parts) => parts.join(''));
  const property = fc.property(fc.array(word), (args) => {
    const { words } = imported({ servers: { a: { command: 'a', args, env: { A: 'wrong' } } } }).launch();
    expect(words.slice(1)).toEqual(args.map((one) => one.replaceAll('${V}', 'value')));
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test.for([
  [{ command: 'docker', args: ['run', '--network=host', 'a'] }, /no pod has docker/],
  [{ command: 'docker', args: ['run', '-i', 'a'] }, /a pod needs the image's entrypoint/],
  [{ command: 'node', args: ['build/index.js'] }, /it names build\/index.js, a path that no pod has/],
  [{ command: 'bunx', args: ['a'] }, /no stock image has bunx/],
  [{ url: 'http://localhost:3000/mcp' }, /only `cortex dev`/],
] as const)('it says why %j cannot work in a pod', ([a, said]) => {
  expect(imported({ mcpServers: { a } })).toMatchObject({ notInPod: [expect.stringMatching(said)], whole: true });
});

test('plain settings stay plain, and credentials reach the program without being in the resource', () => {
  const plain = {
    LOG_LEVEL: 'debug',
    PATH: '/opt/bin:/usr/bin',
    MAX_TOKENS: '4096',
    USE_AUTH: 'true',
    KEY_FILE: '/etc/a.pem',
    URL: 'https://a.example.com/?b=c',
  };
  const hidden = {
    API_KEY: 'planted',
    DB: 'postgres://me:planted@db/a',
    NOTION: 'ntn_planted0123456789abcdefghij',
    HEADERS: '{"Authorization": "Bearer planted"}',
  };
  const args = [
    '--token',
    'planted$(A)',
    '--api-key=planted-2',
    'postgres://me:planted@db/b',
    '--port',
    '80',
    `a@${'0f'.repeat(20)}`,
  ];
  const { specs, yaml, launch } = imported({
    mcpServers: { a: { command: 'npx', args, env: { ...plain, ...hidden } } },
  });
  expect(yaml).not.toContain('planted');
  expect(Object.fromEntries(specs.a.env.filter(({ value }) => value).map(({ name, value }) => [name, value]))).toEqual(
    plain,
  );
  expect(specs.a.command.slice(-3)).toEqual(args.slice(-3));
  expect(launch()).toMatchObject({ env: { ...plain, ...hidden }, words: ['npx', ...args] });
});

test('a variable with a default may be unset, and wins when it is set', () => {
  const a = {
    command: 'a',
    args: ['--region=${REGION:-eu}${SUFFIX:-}'],
    env: { LEVEL: '${MY_LEVEL:-info}', KEY: '${MY_KEY:-}' },
  };
  const unset = imported({ mcpServers: { a } }).launch();
  expect([unset.words[1], unset.env.LEVEL, unset.env.KEY]).toEqual(['--region=eu', 'info', undefined]);
  for (const name of ['REGION', 'MY_LEVEL', 'MY_KEY']) vi.stubEnv(name, 'set');
  expect(imported({ mcpServers: { a } }).launch()).toMatchObject({
    words: ['a', '--region=set'],
    env: { LEVEL: 'set', KEY: 'set' },
  });
});

test("an entry keeps its project's folder, and reads its envFile there", () => {
  const project = realpathSync(
    folderWith({ '.env': '\uFEFFMODE=fast\r\nAPI_KEY="planted"\r\n', '.vscode/mcp.json': '' }),
  );
  const files = { command: 'mcp-server-filesystem', args: ['.'] };
  const ofClaude = imported({ projects: { [project]: { mcpServers: { files }, disabledMcpServers: ['files'] } } });
  expect(ofClaude.specs.files).toMatchObject({ workingDir: project, suspend: true });
  expect(ofClaude.yaml).toContain(`cortex.dev/project: ${project}`);

  const a = { command: 'a', args: ['${workspaceFolder}/src'], envFile: '${workspaceFolder}/.env' };
  const ofCode = imported({ servers: { a } }, join(project, '.vscode/mcp.json'));
  expect(ofCode.launch()).toEqual({ words: ['a', `${project}/src`], env: { MODE: 'fast', API_KEY: 'planted' } });
  expect(ofCode.yaml).not.toContain('planted');
});

test.for([
  { args: ['postgresql://u:planted@${DB_HOST:-localhost}/db'] },
  { args: ['postgres://u:plan/ted-planted@h/db'] },
  { args: ['--header', 'X-API-Key: planted'] },
  { args: ['-c', 'npx a --token planted'] },
  { args: ['--config', '{\\"apiKey\\":\\"planted\\"}'] },
  { args: ['sa/planted@db:1521/a'] },
  { env: { URL: 'postgresql://${U:-u}:planted@localhost/db' } },
  ...['DB_PASSWORD_PROD', 'SECRET_KEY_BASE', 'API_KEYS', 'DBPASS', 'MNEMONIC'].map((name) => ({
    env: { [name]: 'planted' },
  })),
])('the credential in %j is not printed', (given) => {
  expect(imported({ mcpServers: { a: { command: 'a', ...given } } })).toMatchObject({
    whole: true,
    yaml: expect.not.stringContaining('planted'),
  });
});

test('settings that only look like credentials stay plain', () => {
  const env = {
    DIR: '/home/me/MyProject2024Backend01',
    SSH_KEY: '~/.ssh/id_rsa',
    JIRA_PROJECT_KEY: 'A',
    AUTH: 'oauth',
    TOKEN_URL: 'https://a/b',
  };
  const args = ['--auth', 'none', 'http://a:80/b@c', 'Authorization: Bearer ${A_B}', `0x${'a1'.repeat(20)}`];
  expect(imported({ mcpServers: { a: { command: 'a', args, env } } }).yaml.match(/key: \w+/g)).toEqual(['key: A_B']);
});

test('what a client has switched off elsewhere in its config stays off', () => {
  const [a, b] = [{ command: 'a' }, { command: 'b' }];
  expect(imported({ mcp: { a, b }, tools: { 'a*': false, b_rm: false, bash: false } }).specs).toMatchObject({
    a: { tools: { deny: ['*'] } },
    b: { tools: { deny: ['rm'] } },
  });
  expect(imported({ mcpServers: { a }, projects: { '/p': { disabledMcpServers: ['a'] } } }).notes).toEqual([
    expect.stringContaining('switched off in /p alone'),
  ]);
});

test("Gemini's variables need no braces, and a registry's flags take no value", () => {
  vi.stubEnv('DIR', '/d');
  expect(
    imported(
      { mcpServers: { a: { command: 'a', args: ['$DIR/sub'] } } },
      join(folderWith({}), '.gemini/a.json'),
    ).launch().words,
  ).toEqual(['a', '/d/sub']);
  const flag = { type: 'named', name: '--rm', value: 'true', format: 'boolean' };
  const runtimeArguments = [{ type: 'positional', value: 'run' }, flag, { type: 'positional', value: 'a/b' }];
  const packages = [{ registryType: 'oci', identifier: 'a/b', version: '1', runtimeArguments }];
  expect(imported({ name: 'com.example/a', packages }).specs.a).toEqual({ image: 'a/b:1', transport: 'stdio' });
});
