import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DEFAULT_MODEL } from '../../../search/models/download.ts';
import { isFetched } from '../../../search/testing/models.ts';
import { output } from '../command.ts';
import { cache } from '../paths.ts';
import type { Builder } from './build.ts';
import { layout, manifestOf } from './layout.ts';

const store = ['--storage-driver=overlay', `--root=${cache}/buildah`, `--runroot=${cache}/buildah-run`];

// In a mount namespace, an interrupted build leaves nothing mounted.
const run = (...args: string[]) => output('unshare', ['--mount', 'buildah', ...store, ...args]);

/** A machine behind a proxy needs its certificates for the build's downloads. An ARG does not stay in the image. */
async function lendCertificates(context: string): Promise<string[]> {
  const [variable, inside, dockerfile] = [
    'NODE_EXTRA_CA_CERTS',
    '/run/build-certificates',
    join(context, 'Dockerfile'),
  ];
  const file = process.env[variable];
  if (!file) return [];
  await writeFile(
    dockerfile,
    (await readFile(dockerfile, 'utf8')).replace(/^RUN /gm, `ARG ${variable}=${inside}\nRUN `),
  );
  return [`--volume=${file}:${inside}:ro`];
}

export const buildah: Builder = {
  has: async (tag) => manifestOf(tag) !== undefined,

  async build(tag, context, base) {
    const npmCache = join(cache, 'npm');
    await mkdir(npmCache, { recursive: true });
    const isolation = [
      '--isolation=chroot',
      '--pull-never',
      `--volume=${npmCache}:/root/.npm`,
      ...(await lendCertificates(context)),
    ];
    // Only the real Dockerfile has steps worth keeping, and each kept step costs a commit.
    const layers = `--layers=${tag.includes('/cortex:')}`;
    const withModel = isFetched(DEFAULT_MODEL) ? [] : ['--build-arg=WITH_MODEL=no'];
    await run('build', ...isolation, layers, `--build-arg=BASE_IMAGE=${base}`, ...withModel, `--tag=${tag}`, context);
    await run('push', tag, `oci:${layout}:${tag}`);
  },
};
