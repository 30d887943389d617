// The CRDs of 0.1.0 defaulted `egress.internet`, so the API server stored `true` beside every `egress.to`.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { repository } from '../harness/paths.ts';
import { stdio } from '../install/index.ts';
import { apiOnlyCluster, installOutside } from '../install/outside.ts';

const cluster = apiOnlyCluster();
const DEFAULT = '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/egress/properties/internet/default';
const WAYS = { 'client-side': [], 'server-side': ['--server-side'] };
const names = Object.keys(WAYS);
const listed = (name: string) => stdio(name, { egress: { to: [{ to: [{ ipBlock: { cidr: '10.1.0.0/16' } }] }] } });

test('a stored resource keeps the internet through an upgrade and a new apply, until the field is removed', async () => {
  await using cortex = await installOutside(cluster(), {});
  const apply = (name: string, flags: string[]) =>
    cluster().kubectl(['apply', `--namespace=${cortex.name}`, '--filename=-', ...flags], {
      input: JSON.stringify(listed(name)),
    });
  const applyAll = () => Promise.all(Object.entries(WAYS).map(([name, flags]) => apply(name, flags)));
  const patch = (object: string, change: object) =>
    cortex.kubectl('patch', object, '--type=json', '-p', JSON.stringify([change]));
  const isDefaulted = async () => (await apply('new', ['--dry-run=server', '--output=yaml'])).includes('internet');
  async function withInternet() {
    await cortex.operator.settle();
    const policies = await cortex.list('networkpolicies', 'cortex.dev/server');
    expect(policies).toHaveLength(names.length);
    const open = policies.filter(({ spec }) => JSON.stringify(spec).includes('"1.0.0.0/8"'));
    return open.map(({ metadata }) => metadata.labels['cortex.dev/server']);
  }

  await patch('crd/mcpservers.cortex.dev', { op: 'add', path: DEFAULT, value: true });
  await expect.poll(isDefaulted).toBe(true);
  await applyAll();

  await cluster().kubectl(['apply', '--kustomize', join(repository, 'manifests/cluster')]);
  await expect.poll(isDefaulted).toBe(false);
  await applyAll();
  expect(await withInternet()).toEqual(names);

  for (const name of names) await patch(`mcpserver/${name}`, { op: 'remove', path: '/spec/egress/internet' });
  await applyAll();
  await expect.poll(withInternet).toEqual([]);
});
