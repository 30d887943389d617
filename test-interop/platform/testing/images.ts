// Gives the local node an image of one static program, under the name by which the manifests ask for the real image.
import { hash } from 'node:crypto';
import { mkdtempDisposable, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { output } from '../../../test-e2e/harness/command.ts';
import { repository } from '../../../test-e2e/harness/paths.ts';

export const PROGRAMS = join(repository, '.tools/interop/bin');

export async function loadImage(name: string, program: string): Promise<void> {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'cortex-image-'));
  const cwd = folder.path;
  await output('tar', ['-cf', 'layer.tar', '-C', dirname(PROGRAMS), `bin/${program}`], { cwd });
  const config = {
    os: 'linux',
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    config: { Entrypoint: [`/bin/${program}`] },
    rootfs: { type: 'layers', diff_ids: [`sha256:${hash('sha256', await readFile(join(cwd, 'layer.tar')))}`] },
  };
  await writeFile(join(cwd, 'config.json'), JSON.stringify(config));
  await writeFile(
    join(cwd, 'manifest.json'),
    JSON.stringify([{ Config: 'config.json', RepoTags: [name], Layers: ['layer.tar'] }]),
  );
  await output('sh', ['-c', 'tar -c * | ctr --namespace=k8s.io images import -'], { cwd });
}
