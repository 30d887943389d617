// What the operator hands to a workspace's pod. It travels in one mounted Secret, so no change of it needs a restart.
// A pod outlives upgrades of the operator: add fields here, and never change what one means.
import { gunzipSync, gzipSync } from 'node:zlib';
import type { AgentName, GitSource } from '../crds/workspace-pod.ts';
import { GATEWAY } from '../routes/state.ts';

export const MCP_URL = `http://${GATEWAY.service}:${GATEWAY.port}/mcp`;
export const AGENT_CONTAINER = 'agent';

export const FOLDERS = {
  /** Where the bundle's Secret is mounted. */
  bundle: '/etc/cortex',
  /** On the volume: the lock, and the record of what was placed. */
  state: '/var/lib/cortex',
  /** In memory: git's settings and credentials. */
  runtime: '/run/cortex',
  checkout: '/workspace',
} as const;

/** The folders at the top of the volume. */
export const VOLUME_PARTS = ['home', 'checkout', 'state'] as const;
export const BUNDLE_KEYS = { token: 'token', bundle: 'bundle.json.gz' } as const;
export const GIT_CONFIG = 'gitconfig';
/** With `egress.hosts`, this variable holds ssh's ProxyCommand, since ssh reads no proxy variable. */
export const SSH_PROXY_VARIABLE = 'CORTEX_SSH_PROXY_COMMAND';

/** The pod listens on this port once it holds the volume's lock and has placed every file. */
export const READY_PORT = 65_500;

export interface PlacedFile {
  /** Under `~/` or `/workspace/`. */
  path: string;
  base64: string;
  mode: number;
}

export interface Forward {
  /** Where the dev server listens. */
  port: number;
  /** The port on which the pod takes connections for the dev server. */
  outer: number;
}

export interface GitCredentials {
  sshKey?: string;
  knownHosts?: string;
  username?: string;
  password?: string;
}

export interface Bundle {
  agent?: AgentName;
  files: PlacedFile[];
  forwards: Forward[];
  git?: Omit<GitSource, 'secretRef'> & GitCredentials;
}

export const packBundle = (bundle: Bundle): Buffer => gzipSync(JSON.stringify(bundle));
export const unpackBundle = (packed: Buffer): Bundle => JSON.parse(gunzipSync(packed).toString()) as Bundle;

/** Above the ports that Linux gives to outgoing connections. */
const FIRST_OUTER = 61_000;
const OUTER_COUNT = READY_PORT - FIRST_OUTER;

/** Picks an outer port for each dev server's port, which must itself stay free. Other ports seldom affect the pick. */
export function forwardsOf(ports: { port: number }[] = []): Forward[] {
  const taken = new Set<number>();
  return ports.map(({ port }) => {
    let slot = port % OUTER_COUNT;
    while (taken.has(slot)) slot = (slot + 1) % OUTER_COUNT;
    taken.add(slot);
    return { port, outer: FIRST_OUTER + slot };
  });
}
