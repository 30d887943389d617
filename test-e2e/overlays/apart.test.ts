// What `kubectl delete -k` removes is what the kustomization builds, so installs are apart when their builds are.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { faultsIn } from '../../cli/offline/testing/faults.ts';
import { kubectl, type Stored } from '../harness/index.ts';
import { repository } from '../harness/paths.ts';

const build = (path: string) => kubectl(['kustomize', join(repository, path)]);
const objectsIn = (text: string): Stored[] => parseAllDocuments(text).map((document) => document.toJS());
const homeOf = ({ kind, metadata }: Stored) => (kind === 'Namespace' ? metadata.name : (metadata.namespace ?? kind));

test.for<[string, string[]]>([
  ['.', ['cortex']],
  ['manifests/overlays/dev', ['cortex', 'platform']],
  ['manifests/overlays/staging', ['cortex', 'platform']],
  ['manifests/overlays/prod', ['cortex', 'platform']],
  ['examples/second-install', ['team-b', 'team-b-traefik']],
])('%s holds nothing outside %j', async ([path, namespaces]) => {
  expect(new Set(objectsIn(await build(path)).map(homeOf))).toEqual(new Set(namespaces));
});

test('the second install passes cortex validate, and neither calls on nor grants a right to the first', async () => {
  const text = await build('examples/second-install');
  expect(faultsIn(text)).toEqual([]);
  expect(text).not.toMatch(/namespaces?(: |=)(cortex|platform)\b|\.cortex\.(svc|localhost)|host: cortex\./);
});

test.for(['overlays/dev', 'overlays/prod'])('no policy of %s opens port 53 of every address', async (path) => {
  const policies = objectsIn(await build(`manifests/${path}`)).filter(({ kind }) => kind === 'NetworkPolicy');
  const toAnyAddress = policies.flatMap(({ spec }) => spec.egress ?? []).filter(({ to }) => !to?.length);
  // These are the API server's.
  const ports = toAnyAddress.flatMap((rule) => rule.ports.map(({ port }: Stored) => port));
  expect(new Set(ports)).toEqual(new Set([443, 6443, 8443]));
});
