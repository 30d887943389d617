// Where the adapter keeps a home for each workspace's process.
import { relative } from 'node:path/posix';
import type { V1PodSpec, V1Volume, V1VolumeMount } from '@kubernetes/client-node';
import type { McpServerSpec } from '../../../crds/mcp-server.ts';
import { HOME, HOME_VOLUME } from '../pod.ts';

/** The homes are not below HOME or /tmp, because a server is often given one of those folders to serve. */
const HOMES = { name: 'cortex-homes', mountPath: '/cortex-homes' };

interface WorkspaceHomes {
  flags: string[];
  volumes: V1Volume[];
  volumeMounts: V1VolumeMount[];
}

export function workspaceHomes({ containers, volumes = [] }: V1PodSpec, { isolation }: McpServerSpec): WorkspaceHomes {
  const none = { flags: [], volumes: [], volumeMounts: [] };
  if (isolation === 'shared') return none;
  const { env = [], volumeMounts = [] } = containers[0] ?? {};
  const mounts = volumeMounts.map(({ name, mountPath }) => ({ name, path: relative(HOME, mountPath) }));
  // A spec that sets HOME, or mounts a volume there, has said where the server's data lives.
  const chosen =
    env.some(({ name, value }) => name === 'HOME' && value !== HOME) ||
    mounts.some(({ name, path }) => path === '' && name !== HOME_VOLUME) ||
    volumes.some(({ name, emptyDir }) => name === HOME_VOLUME && !emptyDir);
  if (chosen) return { ...none, flags: ['--keep-home'] };
  const below = mounts.filter(({ path }) => path !== '' && path.split('/')[0] !== '..');
  return {
    flags: ['--homes', HOMES.mountPath, ...below.map(({ path }) => `--home-link=${path}`)],
    volumes: [{ name: HOMES.name, emptyDir: {} }],
    volumeMounts: [HOMES],
  };
}
