import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { cortex } from '../../testing/command.ts';

const to = [{ to: [{ ipBlock: { cidr: '10.1.0.0/16' } }] }];

describe.for([
  ['McpServer', 'mcp-one'],
  ['AgentWorkspace', 'ws-one'],
])('the policies rendered for a %s', ([kind, name]) => {
  function policiesFor(egress?: object) {
    const spec = { image: 'own:1', command: ['run'], egress };
    const input = JSON.stringify({ apiVersion: 'cortex.dev/v1alpha1', kind, metadata: { name: 'one' }, spec });
    const objects = parseAllDocuments(cortex(['render', '-f', '-'], { input }).stdout).map((one) => one.toJS());
    return objects.filter((object) => object.kind === 'NetworkPolicy');
  }

  test.for<[object | undefined, boolean]>([
    [undefined, true],
    [{}, true],
    [{ internet: false }, false],
    [{ to }, false],
    [{ to: [] }, false],
    [{ hosts: [] }, false],
    [{ hosts: [], internet: true }, true],
    [{ to, internet: true }, true],
  ])('with egress %j open the internet: %s', ([egress, open]) => {
    const { spec } = policiesFor(egress).find(({ metadata }) => metadata.name === name);
    expect(JSON.stringify(spec).includes('"1.0.0.0/8"')).toBe(open);
  });

  test('name the peers of every rule for port 53', () => {
    const rules = policiesFor({ internet: false }).flatMap(({ spec }) => spec.egress);
    const forDns = rules.filter(({ ports }) => ports?.some(({ port }) => port === 53));
    expect(forDns.map((rule) => rule.to?.length > 0)).toEqual([true, true, true]);
  });
});

describe('egress.hosts', () => {
  const run = (command: string, kind: string, spec: object) =>
    cortex([command, '-f', '-'], {
      input: JSON.stringify({ apiVersion: 'cortex.dev/v1alpha1', kind, metadata: { name: 'one' }, spec }),
    });
  const rendered = (kind: string, spec: object) =>
    parseAllDocuments(run('render', kind, spec).stdout).map((one) => one.toJS());

  test.for<[string, object, string[]]>([
    ['McpServer', { command: ['npx', 'x'] }, ['registry.npmjs.org']],
    ['McpServer', { command: ['/bin/uvx', 'x'] }, ['pypi.org', 'files.pythonhosted.org']],
    ['McpServer', { command: ['node'] }, []],
    ['AgentWorkspace', { agent: 'codex' }, ['api.openai.com', 'chatgpt.com', 'auth.openai.com']],
    ['AgentWorkspace', { image: 'own:1', git: { url: 'git@Git.example.com:a/b.git' } }, ['git.example.com:22']],
    ['AgentWorkspace', { image: 'own:1', git: { url: 'https://git.example.com:8443/a' } }, ['git.example.com:8443']],
  ])('of a %s with %j gains %j', ([kind, spec, implied]) => {
    const objects = rendered(kind, { ...spec, egress: { hosts: ['example.com'] } });
    const list = objects.find((object) => object.kind === 'ConfigMap').data.hosts;
    expect(list.split('\n')).toEqual(['example.com', ...implied]);
    expect(objects.filter((object) => object.kind === 'Secret')).toEqual([]);
  });

  test("keeps an agent's way to the gateway beside a NO_PROXY of its own", () => {
    const objects = rendered('AgentWorkspace', {
      image: 'own:1',
      env: [{ name: 'NO_PROXY', value: 'git.corp' }],
      egress: { hosts: [] },
    });
    const { env } = objects.find(({ kind, metadata }) => kind === 'Deployment' && metadata.name === 'ws-one').spec
      .template.spec.containers[0];
    const direct = env.filter(({ name }) => /^no_proxy$/i.test(name)).map(({ value }) => value);
    expect(direct).toEqual(Array(2).fill(expect.stringMatching(/,agentgateway,.*,git.corp$/)));
  });

  test('brings the proxy, which is otherwise not there', () => {
    const proxyFor = (egress: object) =>
      rendered('McpServer', { command: ['x'], egress }).filter(({ metadata }) => metadata.name === 'cortex-egress');
    expect(proxyFor({})).toEqual([]);
    expect(proxyFor({ hosts: [] }).map(({ kind }) => kind)).toEqual(['NetworkPolicy', 'Deployment']);
  });

  test.for(['https://example.com', 'Example.com', '203.0.113.1', '*', '*.com', 'a.*.com', 'example.com:70000'])(
    'refuses %s',
    (host) => {
      const { stdout, stderr } = run('validate', 'McpServer', { command: ['x'], egress: { hosts: [host] } });
      expect(stdout + stderr).toContain('must be a host name in lower case');
    },
  );
});
