// Which project a folder of documents belongs to, so that the files of one never replace those of another.
import { execFile } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { basename, dirname, join, relative, sep } from 'node:path';
import { promisify } from 'node:util';
import type { Origin } from '../../memory/core/origin.ts';

export interface Project {
  /** What each file's source starts with, unless a prefix is given. */
  prefix: string;
  originOf(file: string): Origin;
}

export const slashed = (path: string): string => path.split(sep).join('/');

/** Gives one name for the SSH and the HTTPS address of a repository, with no login in the name. */
export const repositoryName = (address: string): string =>
  address
    .trim()
    .replace(/^[a-z+]+:\/\/(?:[^/]*@)?([^/]*?)(?::\d+)?\/|^(?:[^/]*@)?([^/:]+):\/?/i, '$1$2/')
    .replace(/(\.git)?\/?$/, '')
    .toLowerCase();

function checkoutOf(directory: string): string | undefined {
  for (let folder = directory; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) return folder;
  }
  return undefined;
}

/** Resolves to undefined if the checkout has no origin, or git is not installed. */
const remoteOf = (checkout: string): Promise<string | undefined> =>
  promisify(execFile)('git', [`--git-dir=${join(checkout, '.git')}`, 'config', '--local', 'remote.origin.url']).then(
    ({ stdout }) => repositoryName(stdout) || undefined,
    () => undefined,
  );

export async function projectOf(directory: string): Promise<Project> {
  const checkout = checkoutOf(directory);
  const remote = checkout && (await remoteOf(checkout));
  const parent = dirname(checkout ?? directory);
  const real = await realpath(directory);
  const common = {
    repository: remote && hash('sha256', remote),
    project: remote ?? (basename(parent).trim() || '/'),
  };
  return {
    prefix: slashed(relative(parent, directory)),
    originOf: (file) => ({ ...common, file: hash('sha256', join(real, file)) }),
  };
}
