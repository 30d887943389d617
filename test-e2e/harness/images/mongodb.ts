// Stands in for the official MongoDB image: conda-forge's mongod and its libraries, over a base that has a shell.
import { readFileSync, realpathSync } from 'node:fs';
import { cp, mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { output } from '../command.ts';
import { repository } from '../paths.ts';
import { librariesOf } from './libraries.ts';
import { onBase, recipe, type Recipe } from './recipe.ts';

async function addMongod(context: string): Promise<void> {
  await output(join(repository, 'scripts/ensure-mongod'), []);
  const mongod = join(repository, '.tools/memory/bin/mongod');
  await mkdir(join(context, 'root/opt/mongodb/bin'), { recursive: true });
  // Symbols are much of the file, which every run has to unpack.
  await output('strip', ['-o', join(context, 'root/opt/mongodb/bin/mongod'), mongod]);
  for (const library of await librariesOf(mongod)) {
    await cp(realpathSync(library), join(context, 'root/opt/mongodb/lib', basename(library)));
  }
}

export const mongodbRecipe = (base: string): Recipe =>
  recipe('mongodb', {
    base,
    files: {
      Dockerfile: onBase(
        'COPY root /',
        'RUN ln -s /opt/mongodb/bin/mongod /usr/local/bin/mongod',
        'ENV LD_LIBRARY_PATH=/opt/mongodb/lib',
      ),
    },
    bulk: { version: readFileSync(join(repository, 'env/memory.yml'), 'utf8'), addTo: addMongod },
  });
