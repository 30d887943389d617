import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, open, rename, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { foreground, succeeds } from '../command.ts';
import { overIpv6, publishImages } from '../environment.ts';
import { buildImages } from '../images/build.ts';
import { buildah } from '../images/buildah.ts';
import { selectImages } from '../images/layout.ts';
import { standIns } from '../images/stand-ins.ts';
import { suiteRecipes } from '../images/suite.ts';
import { cache, clusterPrograms } from '../paths.ts';
import { announce } from '../progress.ts';
import type { Provider } from '../provider.ts';
import { createGroups, groupsNamed, hierarchies, removeGroups } from './cgroups.ts';
import { installObstacle, installPrograms } from './install.ts';

/** Runs at once share the programs and the image cache, so they take turns at this. */
async function prepare(state: string, signal: AbortSignal): Promise<void> {
  await using lock = await open(join(cache, 'lock'), 'w');
  // The lock belongs to the open file, so it outlives flock and ends with this process at the latest.
  await once(spawn('flock', ['3'], { stdio: ['ignore', 'ignore', 'inherit', lock.fd], signal }), 'close');

  await installPrograms();
  const { bases, recipes } = standIns();
  const tags = await buildImages([...recipes, ...suiteRecipes(bases)], buildah, signal);
  await selectImages(Object.values(tags), state);
  publishImages(tags);
}

async function boot(command: string[], state: string, signal: AbortSignal): Promise<number> {
  const name = basename(state);
  await createGroups(name);
  const env = {
    E2E_STATE: state,
    E2E_CGROUPS: groupsNamed(name).join(' '),
    E2E_HIERARCHIES: hierarchies()
      .map(({ controllers }) => controllers)
      .join(' '),
  };
  const inside = [join(import.meta.dirname, 'isolate'), process.execPath, join(import.meta.dirname, 'boot.ts')];
  return foreground([...inside, ...command], { env, signal, killSignal: 'SIGKILL' });
}

async function keepLogs(state: string): Promise<void> {
  const kept = join(cache, 'last-failure');
  await rm(kept, { recursive: true, force: true });
  await rename(join(state, 'logs'), kept);
  announce(`the logs of the cluster's own programs are in ${kept}`);
}

export const localNode: Provider = {
  name: 'local node',

  obstacle() {
    if (process.platform !== 'linux' || process.getuid?.() !== 0) return 'it needs root on Linux';
    if (!hierarchies().some(({ controllers }) => controllers === 'memory')) return 'it needs cgroup v1';
    if (!succeeds('unshare', '--pid', '--net', '--mount', '--cgroup', '--fork', 'true')) return 'unshare is refused';
    if (overIpv6() && !existsSync('/proc/net/if_inet6')) return 'this kernel has no IPv6';
    return installObstacle();
  },

  async run(command, interrupted) {
    process.env.PATH = `${clusterPrograms}/bin:${process.env.PATH}:/usr/sbin:/sbin`;
    await mkdir(cache, { recursive: true });
    const state = await mkdtemp(join(cache, 'cortex-e2e-'));
    try {
      await mkdir(join(state, 'logs'));
      await prepare(state, interrupted);
      const status = await boot(command, state, interrupted);
      if (status !== 0) await keepLogs(state);
      return status;
    } finally {
      await removeGroups(basename(state));
      await rm(state, { recursive: true });
    }
  },
};
