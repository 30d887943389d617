// Where `cortex dev` finds a server: at its URL, or in a program that it starts.
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import { durationMs } from '../../crds/duration.ts';
import { DEFAULT_IDLE, listenerOf, transportOf, type McpServer } from '../../crds/mcp-server.ts';
import { clusterTarget } from '../../routes/compile.ts';
import { problem, resolved, type Resolved } from '../../routes/problem.ts';
import type { Program, Target } from '../../routes/table.ts';
import type { Found } from '../files/read.ts';
import { homesFolder } from '../state-folder.ts';
import { expand, inheritedVariables, type Values } from './values.ts';

const DEFAULT_PROCESSES = 16;

function stdioTarget({ metadata, spec }: McpServer, program: Program, workspaces: number): Target {
  // With one caller, a warm second process would serve nobody.
  const { max = workspaces === 0 ? 1 : DEFAULT_PROCESSES, idleTimeout = DEFAULT_IDLE } = spec.processes ?? {};
  const folder = homesFolder(metadata.name, program.cwd);
  // A single user keeps the real home. If there once were several workspaces, the last keeps its separate home.
  const several = workspaces > 1 || (workspaces === 1 && existsSync(folder));
  const apart = several && spec.isolation !== 'shared' && !spec.env?.some(({ name }) => name === 'HOME');
  const homes = apart ? folder : undefined;
  return { kind: 'stdio', program, maxProcesses: max, idleTimeoutMs: durationMs(idleTimeout), homes };
}

export function targetOf(
  { resource, file }: Found<McpServer>,
  values: Values,
  workspaces: Found<AgentWorkspace>[],
): Resolved<Target> {
  const { spec } = resource;
  if (spec.url !== undefined) return resolved(clusterTarget(resource));
  if (spec.image !== undefined) return problem('NeedsCluster', 'needs a cluster: it runs from an image');
  const variables = values.variables(spec);
  if (!variables.ok) return variables;
  const command = [...(spec.command ?? []), ...(spec.args ?? [])].map((word) => expand(word, variables.value));
  const program = {
    command,
    env: { ...inheritedVariables(), ...variables.value },
    cwd: resolve(dirname(file)),
    secrets: values.secrets(spec),
  };
  const transport = transportOf(spec);
  const { port, path } = listenerOf(spec);
  if (transport === 'stdio') return resolved(stdioTarget(resource, program, workspaces.length));
  return resolved({ kind: 'url', url: `http://localhost:${port}${path}`, transport, program });
}
