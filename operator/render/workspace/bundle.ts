// Gathers a workspace's skills, files and git credentials into the one Secret that its pod mounts.
import { dirname } from 'node:path/posix';
import type { AgentWorkspace, AgentWorkspaceSpec } from '../../../crds/agent-workspace.ts';
import { problem, resolved, type Resolved } from '../../../routes/problem.ts';
import { AGENTS, DEFAULT_SKILLS } from '../../../workspace/agents.ts';
import { BUNDLE_KEYS, forwardsOf, packBundle, type Bundle, type PlacedFile } from '../../../workspace/bundle.ts';
import type { Child } from '../../cluster/kinds.ts';
import { childName, childOf } from '../labels.ts';
import type { Reference } from '../references.ts';
import { base64, fromBase64 } from '../secret.ts';

/** A Secret holds 1 MiB. */
const MAX_BYTES = 1_000_000;

/** Each key with its value, in base64. */
export type ReadFiles = (reference: Reference) => Resolved<[string, string][]>;

/** No workspace's name has a dot, so this name cannot clash with another workspace's token Secret. */
export const bundleName = (workspace: AgentWorkspace): string => `${childName(workspace)}.files`;

function modeOf(kind: Reference['kind'], content: string): number {
  const isScript = fromBase64(content.slice(0, 4)).startsWith('#!');
  return (isScript ? 0o755 : 0o644) & (kind === 'Secret' ? 0o700 : 0o777);
}

function clash(files: PlacedFile[]): string | undefined {
  const paths = new Set<string>();
  for (const { path } of files.toSorted((a, b) => a.path.length - b.path.length)) {
    for (let taken = path; taken.length > 1; taken = dirname(taken)) if (paths.has(taken)) return taken;
    paths.add(path);
  }
  return undefined;
}

/** A skill becomes a folder of files in the place where the agent looks for skills. */
function placesOf({ agent, skills = [], files = [] }: AgentWorkspaceSpec): NonNullable<AgentWorkspaceSpec['files']> {
  const folder = agent ? AGENTS[agent].skills : DEFAULT_SKILLS;
  return [...skills.map(({ name, ...source }) => ({ ...source, path: `${folder}/${name}` })), ...files];
}

function filesOf(spec: AgentWorkspaceSpec, read: ReadFiles): Resolved<PlacedFile[]> {
  const placed: PlacedFile[] = [];
  for (const { path, secret, configMap = '', key } of placesOf(spec)) {
    const kind = secret ? 'Secret' : 'ConfigMap';
    const entries = read({ kind, name: secret ?? configMap, keys: key ? [key] : undefined });
    if (!entries.ok) return entries;
    for (const [name, content] of entries.value) {
      placed.push({ path: key ? path : `${path}/${name}`, base64: content, mode: modeOf(kind, content) });
    }
  }
  const twice = clash(placed);
  return twice ? problem('FilesClash', `its skills and files put two things at ${twice}`) : resolved(placed);
}

function gitOf({ git }: AgentWorkspaceSpec, read: ReadFiles): Resolved<Bundle['git']> {
  if (!git?.secretRef) return resolved(git);
  const { secretRef, ...source } = git;
  const entries = read({ kind: 'Secret', name: secretRef.name });
  if (!entries.ok) return entries;
  const values = new Map(entries.value.map(([key, value]) => [key, fromBase64(value)]));
  const [sshKey, password] = [values.get('ssh-privatekey'), values.get('token') ?? values.get('password')];
  const overHttp = /^https?:/.test(git.url);
  if (!(overHttp ? password : sshKey)) {
    const needed = overHttp ? '"token" or "password"' : '"ssh-privatekey"';
    const message = `Secret "${secretRef.name}" has no key ${needed}, which git.url needs`;
    return problem('SecretMissing', message, { path: ['spec', 'git', 'secretRef', 'name'] });
  }
  const [knownHosts, username] = [values.get('known_hosts'), values.get('username')];
  return resolved({ ...source, sshKey, password, knownHosts, username });
}

/** Returns the bundle in base64. */
export function packedBundle({ spec }: AgentWorkspace, read: ReadFiles): Resolved<string> {
  const [files, git] = [filesOf(spec, read), gitOf(spec, read)];
  if (!files.ok) return files;
  if (!git.ok) return git;
  const forwards = forwardsOf(spec.ports);
  const packed = packBundle({ agent: spec.agent, files: files.value, git: git.value, forwards });
  if (packed.length <= MAX_BYTES) return resolved(packed.toString('base64'));
  const message = `its skills and files take ${packed.length} bytes compressed, and may take ${MAX_BYTES}`;
  return problem('FilesTooLarge', message);
}

export function bundleSecret(workspace: AgentWorkspace, token: string, packed: string): Child {
  const { metadata, ...head } = childOf(workspace, 'Secret');
  const data = { [BUNDLE_KEYS.token]: base64(token.trim()), [BUNDLE_KEYS.bundle]: packed };
  return { ...head, metadata: { ...metadata, name: bundleName(workspace) }, data };
}
