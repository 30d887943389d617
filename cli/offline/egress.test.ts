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
    [{ to, internet: true }, true],
  ])('with egress %j open the internet: %s', ([egress, open]) => {
    const { spec } = policiesFor(egress).find(({ metadata }) => metadata.name === name);
    expect(JSON.stringify(spec).includes('0.0.0.0/0')).toBe(open);
  });

  test('name the peers of every rule for port 53', () => {
    const rules = policiesFor({ internet: false }).flatMap(({ spec }) => spec.egress);
    const forDns = rules.filter(({ ports }) => ports?.some(({ port }) => port === 53));
    expect(forDns.map((rule) => rule.to?.length > 0)).toEqual([true, true, true]);
  });
});
