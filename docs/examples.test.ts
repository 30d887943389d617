import { cpSync, existsSync, globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { readDocuments } from '../cli/files/documents.ts';
import { nameOf } from '../cli/files/read.ts';
import { faultsIn } from '../cli/offline/testing/faults.ts';
import manifest from '../package.json' with { type: 'json' };
import { hasChartPrograms, objectsFrom } from '../scripts/chart/programs.ts';
import { cortex, folderWith, ROOT } from '../testing/command.ts';
import { pathOf } from '../testing/tutorial.ts';

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const objectsIn = (text: string) => readDocuments({ file: '-', text }).objects.map(({ object }) => object);
const serversIn = (text: string) => objectsIn(text).filter(({ kind }) => kind === 'McpServer');

const examples = globSync(['README.md', 'docs/**/*.md'], { cwd: ROOT }).flatMap((page) =>
  new MarkdownIt()
    .parse(read(page), {})
    .filter(({ type, info }) => type === 'fence' && /^ya?ml\b/.test(info))
    .map(({ content, map }) => ({ page, line: map![0] + 1, content })),
);
const catalogue = globSync(['manifests/servers/*/server.yaml', 'manifests/memory/server.yaml'], { cwd: ROOT }).flatMap(
  (path) => serversIn(read(path)),
);

test.for(examples)('the example at $page:$line is whole, and passes cortex validate', ({ page, content }) => {
  // A fragment would pass unchecked.
  expect(objectsIn(content).map(({ kind }) => kind)).not.toContain(undefined);
  // Its grants may name servers of the catalogue, or of the same page.
  const beside = examples.filter((other) => other.page === page).flatMap((other) => serversIn(other.content));
  const others = new Map([...catalogue, ...beside].map((server) => [nameOf(server), server]));
  for (const own of serversIn(content)) others.delete(nameOf(own));
  const text = [content, ...[...others.values()].map((server) => `${JSON.stringify(server)}\n`)].join('---\n');
  expect(faultsIn(text)).toEqual([]);
});

test.runIf(hasChartPrograms)(
  "the how-to's overlay builds, passes cortex validate, and uses the reader's registry",
  () => {
    const files = examples.filter(({ page }) => page.endsWith('own-overlay.md'));
    const checkout = folderWith(Object.fromEntries(files.map(({ content }) => [pathOf(content), content])));
    cpSync(join(ROOT, 'manifests'), join(checkout, 'manifests'), { recursive: true });
    const objects = objectsFrom('kustomize', ['build', join(checkout, 'manifests/overlays/acme')]);
    expect(faultsIn(objects.map((object) => `${JSON.stringify(object)}\n`).join('---\n'))).toEqual([]);
    // The page makes no other namespace.
    expect(new Set(objects.map(({ metadata }) => metadata.namespace))).toEqual(new Set(['cortex']));
    const pod = {
      imagePullSecrets: [{ name: 'registry-login' }],
      containers: [{ image: `registry.example.com/cortex:${manifest.version}` }],
    };
    const deployments = objects.filter(({ kind }) => kind === 'Deployment');
    expect(deployments.map(({ spec }) => spec.template.spec)).toMatchObject([pod, pod]);
  },
);

// An overlay is whole only once it is built, so test-e2e/overlays validates those.
const isOverlay = (folder: string) => existsSync(join(ROOT, folder, 'kustomization.yaml'));

test.for(globSync('examples/*/', { cwd: ROOT }).filter((folder) => !isOverlay(folder)))(
  '%s passes cortex validate',
  (folder) => {
    expect(cortex(['validate', '-f', folder])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('No faults'),
    });
  },
);
