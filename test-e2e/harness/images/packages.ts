import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { output } from '../command.ts';
import { repository } from '../paths.ts';
import { onBase, recipe, type Recipe } from './recipe.ts';

export interface Installed {
  /** Relative to the repository, as in the lock file. */
  location: string;
  version: string;
}

interface Locked {
  version: string;
  dependencies?: object;
  optionalDependencies?: object;
  peerDependencies?: object;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
}

/** The `node` image's own settings name the test registry. */
export const NPM = 'npm --globalconfig=/dev/null --ignore-scripts --no-audit --no-fund';

const lock: Record<string, Locked> = JSON.parse(readFileSync(join(repository, 'package-lock.json'), 'utf8')).packages;

function resolve(name: string, from: string): string {
  const location = join(from, 'node_modules', name);
  if (location in lock) return location;
  if (from === '.') throw new Error(`${name} is not in package-lock.json`);
  return resolve(name, dirname(from));
}

/**
 * Packages with all that they need, read from the lock file: `npm query` takes a second on every run. The optional
 * ones are native builds, of which this machine has only its own.
 */
export function dependencyTree(names: string[], { optional = false } = {}): Installed[] {
  const locations = new Set(names.map((name) => resolve(name, '.')));
  for (const location of locations) {
    const { dependencies, optionalDependencies, peerDependencies = {}, peerDependenciesMeta = {} } = lock[location]!;
    const peers = Object.keys(peerDependencies).filter((name) => !peerDependenciesMeta[name]?.optional);
    const needed = Object.keys({ ...dependencies, ...(optional && optionalDependencies) });
    for (const name of [...needed, ...peers]) locations.add(resolve(name, location));
  }
  return [...locations].map((location) => ({ location, version: lock[location]!.version }));
}

/** npm runs inside the image, so that native modules are Linux's on any host. The versions are our lock file's. */
export function packagesRecipe(base: string, folder: string, names: string[]): Recipe {
  const dependencies = Object.fromEntries(names.map((name) => [name, lock[resolve(name, '.')]!.version]));
  const locked = dependencyTree(names, { optional: true }).map(({ location }) => [location, lock[location]]);
  const packages = { '': { dependencies }, ...Object.fromEntries(locked) };
  return recipe('base', {
    base,
    files: {
      Dockerfile: onBase(`COPY package*.json ${folder}/`, `RUN cd ${folder} && ${NPM} ci`),
      'package.json': JSON.stringify({ type: 'module', dependencies }),
      'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }),
    },
  });
}

/** Writes a tarball for each package, and `index.json`, which maps a name to its versions' manifests. */
export async function packPackages(tree: Installed[], destination: string, registryUrl: string): Promise<void> {
  const index: Record<string, Record<string, object>> = {};
  await mkdir(destination, { recursive: true });
  for (const [number, { location }] of tree.entries()) {
    const [source, file] = [join(repository, location), join(destination, `${number}.tgz`)];
    const folder = basename(source);
    // Not `npm pack`, which starts slowly and runs a package's `prepare` script.
    await output('tar', ['-czf', file, `--exclude=${folder}/node_modules`, '-C', dirname(source), folder]);
    const manifest = JSON.parse(await readFile(join(source, 'package.json'), 'utf8'));
    // npm installs no optional peer, but fails when it cannot look one up.
    for (const [name, { optional }] of Object.entries<{ optional?: boolean }>(manifest.peerDependenciesMeta ?? {})) {
      if (optional) delete manifest.peerDependencies?.[name];
    }
    const integrity = `sha512-${createHash('sha512')
      .update(await readFile(file))
      .digest('base64')}`;
    const dist = { tarball: `${registryUrl}/${basename(file)}`, integrity };
    (index[manifest.name] ??= {})[manifest.version] = { ...manifest, dist };
  }
  await writeFile(join(destination, 'index.json'), JSON.stringify(index));
}
