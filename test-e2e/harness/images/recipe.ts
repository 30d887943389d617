import { createHash } from 'node:crypto';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ImageName } from '../environment.ts';

export type Files = Record<string, string | Buffer>;

export interface Ingredients {
  /** Passed to the Dockerfile as BASE_IMAGE. */
  base?: string;
  /** The build context, Dockerfile included. It is held in memory, so an edit during a build cannot belie the tag. */
  files: Files;
  /** More of the context, too costly to make just for a hash. `version` must change whenever it would. */
  bulk?: { version: string; addTo(context: string): Promise<unknown> };
}

export interface Recipe extends Ingredients {
  /** A `base` is only built on, and never loaded into the cluster. */
  name: ImageName | 'base';
  /** Ends in a hash of the ingredients: an image that has this tag is up to date. */
  tag: string;
}

export function recipe(name: Recipe['name'], ingredients: Ingredients): Recipe {
  const { base, files, bulk } = ingredients;
  const hash = createHash('sha256').update(JSON.stringify([base, bulk?.version, bulk?.addTo.toString()]));
  for (const path of Object.keys(files).sort()) hash.update(`\0${path}\0`).update(files[path]!);
  const repository = name === 'cortexNext' ? 'cortex' : name;
  return { ...ingredients, name, tag: `localhost/e2e/${repository}:${hash.digest('hex').slice(0, 12)}` };
}

/** The files that match a pattern, placed side by side in a folder of the context. */
export function filesInto(folder: string, pattern: string, cwd: string): Files {
  const paths = globSync(pattern, { cwd, exclude: ['**/*.test.ts'] });
  return Object.fromEntries(paths.map((path) => [join(folder, path), readFileSync(join(cwd, path))]));
}

export const onBase = (...instructions: string[]) =>
  ['ARG BASE_IMAGE', 'FROM ${BASE_IMAGE}', ...instructions].join('\n');

export const onScratch = (...instructions: string[]) => ['FROM scratch', ...instructions].join('\n');
