// Stand in for the agents' images: real agent CLIs, Vite, and the programs in agent/.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { repository } from '../paths.ts';
import { NPM, packagesRecipe } from './packages.ts';
import { filesInto, onBase, recipe, type Recipe } from './recipe.ts';

/** Codex is too large for our own lock file, so it has the version that workspace/Dockerfile ships. */
function codexRecipe(base: string): Recipe {
  const [codex] = /@openai\/codex@\S+/.exec(readFileSync(join(repository, 'workspace/Dockerfile'), 'utf8'))!;
  return recipe('codex', { base, files: { Dockerfile: onBase(`RUN ${NPM} install --global ${codex}`) } });
}

export function agentRecipes(base: string): Recipe[] {
  const packages = packagesRecipe(base, '/srv', ['@google/gemini-cli', '@modelcontextprotocol/sdk', 'vite']);
  const files = {
    Dockerfile: onBase(
      'COPY srv /srv',
      'RUN ln -s /srv/node_modules/.bin/gemini /srv/node_modules/.bin/vite /usr/local/bin',
    ),
    ...filesInto('srv', '*.ts', `${import.meta.dirname}/agent`),
  };
  return [packages, recipe('agent', { base: packages.tag, files }), codexRecipe(base)];
}
