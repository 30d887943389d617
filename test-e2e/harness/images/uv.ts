// Stands in for uv's official image: conda-forge's uv and Python, over a base that has a shell.
import { readFileSync } from 'node:fs';
import { cp, mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { output } from '../command.ts';
import { repository } from '../paths.ts';
import { librariesOf } from './libraries.ts';
import { onBase, recipe, type Recipe } from './recipe.ts';

const ENVIRONMENT = join(repository, 'env/uv.yml');
/** Most of the environment's size, which every run would have to unpack. */
const UNUSED =
  /\/(__pycache__|include|share|conda-meta|ensurepip|idlelib|site-packages\/.+|lib(icu|tcl|tk|stdc|python).*)$|\.a$/;

async function addUv(context: string): Promise<void> {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'cortex-uv-'));
  const [prefix, root] = [join(folder.path, 'uv'), join(context, 'root')];
  await output('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, '--file', ENVIRONMENT]);
  await cp(prefix, join(root, 'opt/uv'), {
    recursive: true,
    verbatimSymlinks: true,
    filter: (path) => !UNUSED.test(path),
  });
  const libraries = await librariesOf(join(prefix, 'bin/uv'), join(prefix, 'bin/python3'));
  for (const file of new Set(libraries.filter((path) => !path.startsWith(prefix))))
    await cp(file, join(root, file), { dereference: true });
}

export const uvRecipe = (base: string): Recipe =>
  recipe('uv', {
    base,
    files: {
      Dockerfile: onBase('COPY root /', 'RUN cd /usr/local/bin && rm node npm npx', 'ENV PATH=/opt/uv/bin:$PATH'),
    },
    bulk: { version: readFileSync(ENVIRONMENT, 'utf8') + String(UNUSED), addTo: addUv },
  });
