// Stands in for an agent's image: git, a real agent CLI, Vite, and the programs in agent/.
import { statSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { output } from '../command.ts';
import { librariesOf } from './libraries.ts';
import { copyPackages, dependencyTree } from './packages.ts';
import { filesInto, onBase, recipe, type Recipe } from './recipe.ts';

const GIT = '/usr/bin/git';

async function addGit(root: string): Promise<void> {
  const helpers = (await output(GIT, ['--exec-path'])).trim();
  const programs = [GIT, join(helpers, 'git-remote-http'), join(helpers, 'git-remote-https')];
  const libraries = await librariesOf(...programs);
  for (const file of new Set([...programs, ...libraries])) await cp(file, join(root, file), { dereference: true });
  await cp(GIT, join(root, helpers, 'git'));
}

export function agentRecipes(base: string, nodeBase: string): Recipe[] {
  const tree = dependencyTree(['@google/gemini-cli', '@modelcontextprotocol/sdk', 'vite']);
  // The local node's base has no package manager, and is made of this machine's libraries.
  const borrowsGit = nodeBase.startsWith('localhost/');
  const installGit = borrowsGit ? [] : ['RUN apt-get update && apt-get install -y --no-install-recommends git'];
  const programs = recipe('base', {
    base,
    files: {
      Dockerfile: onBase(
        ...installGit,
        'COPY root /',
        'RUN ln -s /srv/node_modules/@google/gemini-cli/bundle/gemini.js /usr/local/bin/gemini',
        'RUN ln -s /srv/node_modules/vite/bin/vite.js /usr/local/bin/vite',
      ),
    },
    bulk: {
      version: JSON.stringify([tree, borrowsGit && statSync(GIT).mtimeMs, addGit.toString()]),
      addTo: (context) =>
        Promise.all([copyPackages(tree, join(context, 'root/srv')), borrowsGit && addGit(join(context, 'root'))]),
    },
  });
  const files = {
    Dockerfile: onBase('COPY srv /srv'),
    'srv/package.json': '{"type":"module"}',
    ...filesInto('srv', '*.ts', `${import.meta.dirname}/agent`),
  };
  return [programs, recipe('agent', { base: programs.tag, files })];
}
