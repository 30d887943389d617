// The command line that runs an `image` server on this machine, through Docker or Podman.
import { spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { listenerOf, transportOf, type McpServer, type McpServerSpec } from '../../crds/mcp-server.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { problem, resolved, type Resolved } from '../../routes/problem.ts';
import type { Program } from '../../routes/table.ts';
import { inheritedVariables, isInherited } from './inherited.ts';

/** A spec's own part of a program, with its variables expanded. */
export interface Launch {
  variables: Record<string, string>;
  secrets: string[];
  command: string[] | undefined;
  args: string[];
}

const ANSWER_MS = 15_000;
let found: string | undefined;

/** Docker's command is often installed while its engine is not running, so each is asked. */
function engineAtHand(): string | undefined {
  const answers = (engine: string): boolean =>
    spawnSync(engine, ['ps'], { stdio: 'ignore', timeout: ANSWER_MS }).status === 0;
  return (found ??= process.env.CORTEX_CONTAINER_ENGINE || ['docker', 'podman'].find(answers));
}

/** The port is the same at each reload, so that the container goes on. It is below the range of outgoing connections. */
export const hostPortOf = ({ metadata }: McpServer, file: string): number =>
  20_000 + (hash('sha256', `${metadata.name} ${resolve(file)}`, 'buffer').readUInt32BE() % 12_000);

/** A kubelet and Docker take `mcp/time` to be on Docker Hub. Podman would ask, and there is nobody to answer. */
const qualified = (image: string): string => (/^(?!localhost\/)[^./:]+\//.test(image) ? `docker.io/${image}` : image);

/** The part of `--volume` that stands before the container's path. */
function sourceOf(volume: unknown, subPath = ''): string | undefined {
  const [path, claim] = [objectAt(volume, 'hostPath')?.path, objectAt(volume, 'persistentVolumeClaim')?.claimName];
  if (typeof path === 'string') return `${join(path, subPath)}:`;
  if (typeof claim === 'string' && subPath === '') return `${claim}:`;
  return objectAt(volume, 'emptyDir') && '';
}

function mountsOf({ volumes = [], volumeMounts = [] }: McpServerSpec): Resolved<string[]> {
  const flags: string[] = [];
  for (const { name, mountPath, subPath, readOnly } of volumeMounts) {
    const source = sourceOf(
      volumes.find((one) => one.name === name),
      subPath,
    );
    if (source === undefined)
      return problem('NeedsCluster', `needs a cluster: volume ${name} is no hostPath, emptyDir or whole claim`);
    flags.push(`--volume=${source}${mountPath}${source && readOnly ? ':ro' : ''}`);
  }
  return resolved(flags);
}

export function containerProgram(
  resource: McpServer,
  file: string,
  { variables, secrets, command, args }: Launch,
): Resolved<Program> {
  const { metadata, spec } = resource;
  const [engine, mounts, own] = [engineAtHand(), mountsOf(spec), inheritedVariables()];
  if (!engine) return problem('NeedsCluster', 'it runs from an image: start Docker or Podman, and save a file again');
  if (!mounts.ok) return mounts;
  const holdsSecret = (value: string): boolean => secrets.some((secret) => secret !== '' && value.includes(secret));
  // A value reaches the container through the engine's environment, unless the engine would act on it itself.
  const steering = Object.entries(variables).filter(([name, value]) => isInherited(name) && value !== own[name]);
  const [hidden] = steering.find(([, value]) => holdsSecret(value)) ?? [];
  if (hidden)
    return problem(
      'NeedsCluster',
      `needs a cluster: ${hidden} holds a secret, and ${engine} itself reads that variable`,
    );
  const isInline = (name: string): boolean => steering.some(([one]) => one === name);
  const passed = Object.entries(variables).filter(([name]) => !isInline(name));
  const [entrypoint, ...words] = command ?? [];
  const flags = [
    '--rm',
    `--label=cortex.dev/server=${metadata.name}`,
    '--security-opt=no-new-privileges',
    transportOf(spec) === 'stdio'
      ? '--interactive'
      : `--publish=127.0.0.1:${hostPortOf(resource, file)}:${listenerOf(spec).port}`,
    ...Object.entries(variables).map(([name, value]) => (isInline(name) ? `--env=${name}=${value}` : `--env=${name}`)),
    ...mounts.value,
    ...(spec.workingDir === undefined ? [] : [`--workdir=${spec.workingDir}`]),
    ...(entrypoint === undefined ? [] : [`--entrypoint=${entrypoint}`]),
  ];
  return resolved({
    command: [engine, 'run', ...flags, '--', qualified(spec.image ?? ''), ...words, ...args],
    env: { ...own, ...Object.fromEntries(passed) },
    cwd: homedir(),
    secrets,
    container: true,
  });
}
