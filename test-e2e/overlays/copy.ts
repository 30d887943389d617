// A copy of the manifests whose dev overlay has the suite's images, and lacks the programs that cannot be pulled.
import { cp, mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'yaml';
import { imageTag } from '../harness/environment.ts';
import { images } from '../harness/index.ts';
import { repository } from '../harness/paths.ts';
import { configMap, imageEntry } from '../install/index.ts';

const LEFT_OUT = ['inspector.yaml', '../../platform/collector', '../../platform/grafana'];

const IMAGES = {
  cortex: images.cortex,
  mongo: images.mongodb,
  traefik: imageTag('traefik'),
  'mcr.microsoft.com/playwright/mcp': imageTag('playwright'),
};

export const suiteImages = Object.entries(IMAGES).map(([name, image]) => imageEntry(name, image));

/** `optIn` is added to the overlay's resources, and `files` are put beside it. */
export async function copyOfCheckout(optIn: string[], files: Record<string, object>): Promise<string> {
  const checkout = await mkdtemp(join(tmpdir(), 'cortex-checkout-'));
  await cp(join(repository, 'manifests'), join(checkout, 'manifests'), { recursive: true });
  const folder = join(checkout, 'manifests/overlays/dev');
  const overlay = parse(await readFile(join(folder, 'kustomization.yaml'), 'utf8'));
  const kept = (path: string) => !LEFT_OUT.includes(path);

  overlay.resources = [...overlay.resources.filter(kept), ...optIn, ...Object.keys(files)];
  overlay.components = overlay.components.filter(kept);
  overlay.images = suiteImages;
  const patch = JSON.stringify(configMap('cortex-settings', { nodeImage: images.node }));
  overlay.patches.push({ target: { kind: 'ConfigMap', name: 'cortex-settings' }, patch });
  for (const [name, content] of Object.entries({ ...files, 'kustomization.yaml': overlay })) {
    await writeFile(join(folder, name), JSON.stringify(content));
  }
  return checkout;
}
