import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { cortex, folderWith } from '../../testing/command.ts';
import { yamlStream } from '../files/documents.ts';
import { faultsIn } from './testing/faults.ts';
import { ACCEPTED, REFUSED } from './testing/refused.ts';

const object =
  (apiVersion, kind) =>
  (name, rest, metadata = {}) => ({ apiVersion, kind, metadata: { name, ...metadata }, ...rest });
const server = (name, spec, metadata?) => object('cortex.dev/v1alpha1', 'McpServer')(name, { spec }, metadata);
const workspace = (name, spec, metadata?) => object('cortex.dev/v1alpha1', 'AgentWorkspace')(name, { spec }, metadata);
const [secret, configMap] = [object('v1', 'Secret'), object('v1', 'ConfigMap')];
const faultsOf = (...objects) => faultsIn(yamlStream(objects));

const command = ['node', 'server.js'];
const reading = (name, key) => ({ command, env: [{ name: 'A', valueFrom: { secretKeyRef: { name, key } } }] });
const bringing = (key) => ({ tokenFrom: { secretKeyRef: { name: 'tokens', key } } });

const FAULTY = `apiVersion: cortex.dev/v1alpha1
kind: McpServer
metadata:
  name: github
spec:
  command: [node, server.js]
  sleepAftr: 5m
---
apiVersion: cortex.dev/v1alpha1
kind: AgentWorkspace
metadata:
  name: ci
spec:
  servers:
    - name: git*
    - name: githib
`;

test('every fault has its file, its line and a suggestion, and the exit code is 1', () => {
  expect(cortex(['validate', '-f', 'a.yaml'], { cwd: folderWith({ 'a.yaml': FAULTY }) })).toEqual({
    status: 1,
    stderr: '',
    stdout: [
      'a.yaml:7: McpServer github: spec.sleepAftr: unknown field; did you mean "sleepAfter"?',
      'a.yaml:16: AgentWorkspace ci: spec.servers[1].name: "githib" matches no McpServer in its namespace; did you mean "github"?',
      '2 faults.\n',
    ].join('\n'),
  });
});

test('the JSON form holds the same faults', () => {
  const { status, stdout } = cortex(['validate', '-f', '-', '-o', 'json'], { input: FAULTY });
  expect(status).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    valid: false,
    faults: [{ file: '-', line: 7, field: 'spec.sleepAftr', suggestion: 'did you mean "sleepAfter"?' }, { line: 16 }],
  });
});

test('good files pass, and other kinds are passed over', () => {
  const input = yamlStream([server('a', { command, ...ACCEPTED }), object('apps/v1', 'Deployment')('b', { any: 1 })]);
  expect(cortex(['validate', '-f', '-'], { input })).toMatchObject({
    status: 0,
    stdout: 'No faults in 1 McpServer and 0 AgentWorkspaces.\n',
  });
});

test.for([
  ['an empty pipe', '', /no Kubernetes object\n/],
  ['an mcp.json', '{"mcpServers": {}}', /run cortex import/],
] as const)('%s fails', ([, input, said]) => {
  expect(cortex(['validate', '-f', '-'], { input })).toMatchObject({ status: 1, stdout: expect.stringMatching(said) });
});

test.for(REFUSED)('validate finds what the API server would refuse in a child: %s', ([, spec, said]) => {
  expect(faultsOf(server('a', { command, ...spec }))).toEqual([expect.stringMatching(said)]);
});

test('--no-restricted accepts a pod that runs as root', () => {
  const input = yamlStream([server('a', { command, podTemplate: { spec: { securityContext: { runAsUser: 0 } } } })]);
  expect(cortex(['validate', '-f', '-'], { input }).status).toBe(1);
  expect(cortex(['validate', '-f', '-', '--no-restricted'], { input }).status).toBe(0);
});

const noise = () => randomBytes(6000).toString('base64');

test.for([
  ['misspelt metadata', [server('a', { command }, { lables: {} })], /:5: .*lables: .*"labels"/],
  ['a label key', [server('a', { command }, { labels: { 'a b': '' } })], /a key is/],
  ['a namespace', [server('a', { command }, { namespace: 'My_Team' })], /metadata\.namespace/],
  [
    'a rule that does not compile',
    [server('a', { command, guardrails: { deny: [{ when: 'tool ==' }] } })],
    /McpServer a: spec\.guardrails\.deny\[0\]\.when: does not compile: /,
  ],
  ['a url that does not parse', [server('a', { url: 'http://a:port/' })], /:6: .*spec\.url: is not a valid URL/],
  [
    'a header that cannot be sent',
    [server('a', { url: 'http://a/', headers: [{ name: 'X', value: 'é' }] })],
    /:8: .*non-ASCII/,
  ],
  [
    "one of Cortex's service accounts",
    [server('a', { command, podTemplate: { spec: { serviceAccountName: 'cortex-operator' } } })],
    /:11: .*serviceAccountName: is one of Cortex's own/,
  ],
  ["Cortex's own Secret", [server('a', reading('cortex-routes', 'table'))], /:13: .*no resource may read it/],
  [
    'a key that a Secret lacks',
    [server('a', reading('keys', 'B')), secret('keys', { stringData: { A: '1' } })],
    /:14: .*no key "B"/,
  ],
  ['a short token', [workspace('a', bringing('a')), secret('tokens', { stringData: { a: 'short' } })], /at least 16/],
  [
    'a route that is too large',
    [
      server('a', {
        url: 'http://a/',
        headers: Array.from({ length: 12 }, (_, at) => ({ name: `X${at}`, value: noise() })),
      }),
    ],
    /its route takes/,
  ],
  [
    "a privilege in an agent's pod",
    [workspace('a', { agent: 'copilot', podTemplate: { spec: { hostPID: true } } })],
    /forbids hostPID/,
  ],
  [
    "a port on the gateway's host",
    [workspace('a', { agent: 'copilot', ports: [{ port: 5173, host: 'cortex.localhost' }] })],
    /spec\.ports: cortex\.localhost is the host of the gateway/,
  ],
  [
    'a git Secret with no credential',
    [
      workspace('a', { agent: 'copilot', git: { url: 'https://git.example.com/a.git', secretRef: { name: 'git' } } }),
      secret('git', { stringData: { pass: 'x' } }),
    ],
    /has no key "token" or "password"/,
  ],
  ['a misspelt setting', [configMap('cortex-settings', { data: { hots: 'a' } })], /:6: .*did you mean "host"/],
  ['a bad setting', [configMap('cortex-settings', { data: { privateRanges: '[10.0.0.1]' } })], /must be a CIDR/],
  [
    'a grant of a server in another namespace',
    [server('a', { command }, { namespace: 'other' }), workspace('w', { servers: [{ name: 'a' }] })],
    /matches no McpServer/,
  ],
] as const)('validate finds %s', ([, objects, said]) => {
  expect(faultsOf(...objects)).toEqual([expect.stringMatching(said)]);
});

test('two workspaces with one token are both reported', () => {
  const said = expect.stringContaining('the same token');
  expect(faultsOf(workspace('a', bringing('one')), workspace('b', bringing('one')))).toEqual([said, said]);
});

test('a Secret that is elsewhere or encrypted is no fault, and neither is a name in two namespaces', () => {
  const sealed = secret('sealed', { data: { A: 'ENC[AES256_GCM,data:x]' }, sops: {} });
  const twin = server('a', reading('absent', 'A'), { namespace: 'other' });
  expect(faultsOf(server('a', reading('sealed', 'A')), twin, sealed, workspace('a', bringing('a')))).toEqual([]);
});
