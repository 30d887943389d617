import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { expand } from '../dev/values.ts';
import { formatFault } from '../files/fault.ts';
import { faultsIn } from '../offline/testing/faults.ts';
import { cortex, folderWith } from '../../testing/command.ts';
import { yamlStream } from '../files/documents.ts';
import { convert } from './convert.ts';

function imported(config: object | string) {
  const text = typeof config === 'string' ? config : JSON.stringify(config);
  const { servers, notes, keys, whole } = convert({ file: 'mcp.json', text }, 'keys');
  expect(faultsIn(yamlStream(servers))).toEqual([]);
  const specs = Object.fromEntries(
    JSON.parse(JSON.stringify(servers)).map(({ metadata, spec }) => [metadata.name, spec]),
  );
  return { specs, notes: notes.map(formatFault), keys, whole };
}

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
] as const)('it reads the config of %s', ([, config, a]) => {
  const { specs, notes } = imported(config);
  expect({ specs, notes }).toEqual({ specs: { a }, notes: [] });
});

test('import takes comments, trailing commas and a BOM, and prints no value of env or headers', () => {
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
  [{ command: 'a', cwd: '/app' }, /cwd is left out/],
  [{ command: 'a', env: { A: null } }, /env\.A is null/],
  [{ command: 'a', headers: { A: 'b' } }, /headers are left out/],
  [{ command: 'cmd', args: ['/c', 'npx', 'a'] }, /"cmd \/c" is left out/],
  [{ command: 'docker', args: ['run', 'a'] }, /no pod has docker/],
  [{ command: 'node', args: ['./a.js'] }, /a path that no pod has/],
  [{ command: 'a', args: ['--api-key', 'abc'] }, /may be a credential/],
  [{ url: `${url}?apiKey=abc` }, /may hold a credential/],
  [{ url: 'http://localhost:3000/mcp' }, /only `cortex dev`/],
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
  const word = fc.array(fc.constantFrom('$', '(', ')', 'A', ' ', '${V}')).map((parts) => parts.join(''));
  const property = fc.property(fc.array(word), (args) => {
    const { command } = imported({ servers: { a: { command: 'a', args } } }).specs.a;
    const run = command.slice(1).map((one) => expand(one, { A: 'wrong', V: 'value' }));
    expect(run).toEqual(args.map((one) => one.replaceAll('${V}', 'value')));
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
