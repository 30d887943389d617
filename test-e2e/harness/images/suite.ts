// The images that tests use, on either provider.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { output } from '../command.ts';
import { repository } from '../paths.ts';
import { REGISTRY_URL } from '../registry.ts';
import { agentRecipes } from './agent.ts';
import type { Bases } from './bases.ts';
import { dependencyTree, packagesRecipe, packPackages } from './packages.ts';
import { playwrightRecipes } from './playwright.ts';
import { filesInto, onBase, onScratch, recipe, type Recipe } from './recipe.ts';
import { releasedRecipe } from './released.ts';
import { buildContext } from './source.ts';

/** Installed in the `servers` image, and offered by the registry. */
const SERVER_PACKAGES = ['@modelcontextprotocol/server-everything'];
/** Only offered by the registry. */
const CATALOGUE_PACKAGES = ['@upstash/context7-mcp', 'firecrawl-mcp'];

const sibling = (file: string) => readFileSync(join(import.meta.dirname, file), 'utf8');

function compileStatically(context: string): Promise<string> {
  const gcc = ['gcc', '-static', '-Os', '-s', '-o', 'server', 'server.c'];
  const inLinux = process.platform === 'linux' ? [] : ['docker', 'run', '--rm', `-v=${context}:/c`, '-w=/c', 'gcc:16'];
  const [program, ...args] = [...inLinux, ...gcc];
  return output(program!, args, { cwd: context });
}

export function suiteRecipes(bases: Bases): Recipe[] {
  const cortex = recipe('cortex', { base: bases.cortex, files: buildContext() });
  const cortexNext = recipe('cortexNext', { base: cortex.tag, files: { Dockerfile: onBase('LABEL release=next') } });

  const node = recipe('node', {
    base: bases.node,
    files: {
      Dockerfile: onBase('COPY npmrc /usr/local/etc/npmrc'),
      npmrc: `registry=${REGISTRY_URL}\naudit=false\nfund=false\nupdate-notifier=false\n`,
    },
  });

  // Apart from the fixtures, so that editing one does not install the packages again.
  const packages = packagesRecipe(node.tag, '/srv', SERVER_PACKAGES);

  const servers = recipe('servers', {
    base: packages.tag,
    files: {
      Dockerfile: onBase('COPY srv /srv'),
      ...filesInto('srv/fixtures', '**/*.ts', join(repository, 'testing/fixture')),
    },
  });

  const offered = dependencyTree([...SERVER_PACKAGES, ...CATALOGUE_PACKAGES]);
  const registry = recipe('registry', {
    base: node.tag,
    files: {
      Dockerfile: onBase('COPY srv /srv', 'USER 1000', 'ENTRYPOINT ["node", "/srv/registry.mts"]'),
      'srv/registry.mts': sibling('npm-registry.ts'),
    },
    bulk: {
      version: JSON.stringify(offered) + sibling('packages.ts'),
      addTo: (context) => packPackages(offered, join(context, 'srv/packages'), REGISTRY_URL),
    },
  });

  const bare = recipe('bare', {
    files: {
      Dockerfile: onScratch('COPY server /server', 'ENTRYPOINT ["/server"]'),
      'server.c': sibling('bare-server.c'),
    },
    bulk: { version: process.arch, addTo: compileStatically },
  });

  return [
    cortex,
    cortexNext,
    releasedRecipe(bases.cortex),
    node,
    packages,
    servers,
    registry,
    ...playwrightRecipes(bases.cortex),
    bare,
    ...agentRecipes(node.tag),
  ];
}
