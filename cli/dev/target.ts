// Where `cortex dev` finds a server: at its URL, or in a program that it starts.
import { existsSync } from 'node:fs';
import { dirname, resolve, isAbsolute, join } from 'node:path';
import { durationMs } from '../../crds/duration.ts';
import { DEFAULT_IDLE, listenerOf, transportOf, type McpServer } from '../../crds/mcp-server.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { clusterTarget } from '../../routes/compile.ts';
import { problem, resolved, type Resolved } from '../../routes/problem.ts';
import type { Program, Target } from '../../routes/table.ts';
import type { Found } from '../files/read.ts';
import { homesFolder } from '../state-folder.ts';
import { expand, inheritedVariables, type Values } from './values.ts';

const DEFAULT_PROCESSES = 16;

/** What a server's target depends on besides its own resource. */
export interface TargetOptions {
  values: Values;
  workspaces: number;
  /** Whether every caller is on this machine, so that its roots are folders here. */
  local: boolean;
}

/** The schema's default is that of a cluster, so this reads the file as it was written. */
export function withDevDefaults({ resource, object }: Found<McpServer>, local: boolean): McpServer {
  const unset = objectAt(object, 'spec')?.isolation === undefined;
  return unset && local ? { ...resource, spec: { ...resource.spec, isolation: 'client' } } : resource;
}

/** A command such as `node server.js` works only where its files are. */
const namesFileIn = (folder: string, command: string[]): boolean =>
  command.some((word, at) => {
    const path = word.replace(/^--?[\w-]+=/, '');
    return (at > 0 || path.includes('/')) && path !== '' && !isAbsolute(path) && existsSync(join(folder, path));
  });

function stdioTarget({ metadata, spec }: McpServer, program: Program, workspaces: number): Target {
  // With one caller, a warm second process would serve nobody.
  const alone = workspaces === 0 && spec.isolation !== 'client';
  const { max = alone ? 1 : DEFAULT_PROCESSES, idleTimeout = DEFAULT_IDLE } = spec.processes ?? {};
  const folder = homesFolder(metadata.name, program.cwd);
  // A single user keeps the real home. If there once were several workspaces, the last keeps its separate home.
  const several = workspaces > 1 || (workspaces === 1 && existsSync(folder));
  const apart = several && spec.isolation !== 'shared' && !spec.env?.some(({ name }) => name === 'HOME');
  const homes = apart ? folder : undefined;
  return { kind: 'stdio', program, maxProcesses: max, idleTimeoutMs: durationMs(idleTimeout), homes };
}

export function targetOf(
  resource: McpServer,
  file: string,
  { values, workspaces, local }: TargetOptions,
): Resolved<Target> {
  const { spec } = resource;
  if (spec.url !== undefined) return resolved(clusterTarget(resource));
  if (spec.image !== undefined) return problem('NeedsCluster', 'needs a cluster: it runs from an image');
  const variables = values.variables(spec);
  if (!variables.ok) return variables;
  const command = [...(spec.command ?? []), ...(spec.args ?? [])].map((word) => expand(word, variables.value));
  const cwd = resolve(dirname(file), spec.workingDir ?? '.');
  if (!existsSync(cwd)) return problem('InvalidSpec', `spec.workingDir: there is no folder ${cwd}`);
  const program = {
    command,
    env: { ...inheritedVariables(), ...variables.value },
    cwd,
    startsInProject: local && spec.workingDir === undefined && !namesFileIn(cwd, command),
    secrets: values.secrets(spec),
  };
  const transport = transportOf(spec);
  const { port, path } = listenerOf(spec);
  if (transport === 'stdio') return resolved(stdioTarget(resource, program, workspaces));
  return resolved({ kind: 'url', url: `http://localhost:${port}${path}`, transport, program });
}
