// What skaffold.yaml names must exist. test-e2e/overlays/accepted.test.ts compares it with the built overlays.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { mcpServer, mcpServerKind } from '../crds/mcp-server.ts';
import { GROUP } from '../crds/resource.ts';
import { ROOT } from '../testing/command.ts';

const read = (...path: string[]) => parse(readFileSync(join(ROOT, ...path), 'utf8'));
const skaffold = read('skaffold.yaml');
const profiles = [{ name: 'default' }, ...skaffold.profiles].map((profile) => ({ ...skaffold, ...profile }));

test.for(profiles)('the $name profile builds the image that its overlay runs', ({ build, manifests }) => {
  const [overlay] = manifests.kustomize.paths;
  const { newName = 'cortex' } =
    read(overlay, 'kustomization.yaml').images?.find(({ name }) => name === 'cortex') ?? {};
  expect(build.artifacts.map(({ image }) => image)).toEqual([newName]);
  expect(existsSync(join(ROOT, build.artifacts[0].docker?.dockerfile ?? 'Dockerfile'))).toBe(true);
});

test('each hook runs a script that exists', () => {
  const { before, after } = skaffold.deploy.kubectl.hooks;
  for (const { host } of [...before, ...after]) {
    const [script] = host.command.at(-1).split(' ');
    expect(existsSync(join(ROOT, script)), script).toBe(true);
  }
});

test("each of a profile's patches names a field that exists", () => {
  for (const { path } of profiles.flatMap(({ patches = [] }) => patches)) {
    expect(skaffold).toHaveProperty(path.split('/').slice(1));
  }
});

test('the image field that Skaffold rewrites is that of an McpServer', () => {
  expect(skaffold.resourceSelector.allow).toEqual([
    { groupKind: `${mcpServerKind.kind}.${GROUP}`, image: ['.spec.image'] },
  ]);
  expect(mcpServer.shape.spec.shape).toHaveProperty('image');
});

test.for(profiles)("the $name profile does not deploy into the kube context's namespace", ({ deploy }) => {
  expect(deploy.kubectl.defaultNamespace).toBe('');
});
