// Where `cortex dev` finds a server: at its URL, or in a program that it starts.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, resolve, isAbsolute, join } from 'node:path';
import { durationMs } from '../../crds/duration.ts';
import { DEFAULT_IDLE, listenerOf, transportOf, type McpServer } from '../../crds/mcp-server.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { clusterTarget, withOpenApi } from '../../routes/compile.ts';
import { problem, resolved, type Resolved } from '../../routes/problem.ts';
import type { Program, Target } from '../../routes/table.ts';
import type { Found } from '../files/read.ts';
import { homesFolder } from '../state-folder.ts';
import { containerProgram, hostPortOf, type Launch } from './container.ts';
import { inheritedVariables } from './inherited.ts';
import { expand, type Values } from './values.ts';

const DEFAULT_PROCESSES = 16;

/** The annotation that ties a server to the folder of one project. */
export const PROJECT_ANNOTATION = 'cortex.dev/project';

export function projectOf({ metadata }: McpServer, file: string): string | undefined {
  const given = metadata.annotations?.[PROJECT_ANNOTATION];
  const folder = given === undefined ? undefined : resolve(dirname(file), given);
  // A window reports its folder with links resolved.
  return folder && existsSync(folder) ? realpathSync(folder) : folder;
}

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

/** A command such as `node server.js` works only where its files are. `.` is in every folder, so it does not count. */
export const namesFileIn = (folder: string, command: string[]): boolean =>
  command.some((word, at) => {
    const path = word.replace(/^--?[\w-]+=/, '');
    return (
      (at > 0 || path.includes('/')) && !/^\.?\/?$/.test(path) && !isAbsolute(path) && existsSync(join(folder, path))
    );
  });

function homesOf({ metadata, spec }: McpServer, program: Program, workspaces: number): string | undefined {
  const folder = homesFolder(metadata.name, program.cwd);
  // A single user keeps the real home. If there once were several workspaces, the last keeps its separate home.
  const several = workspaces > 1 || (workspaces === 1 && existsSync(folder));
  const hasOwn = program.container || spec.env?.some(({ name }) => name === 'HOME');
  return several && spec.isolation !== 'shared' && !hasOwn ? folder : undefined;
}

function stdioTarget(resource: McpServer, program: Program, workspaces: number): Target {
  // With one caller, a warm second process would serve nobody.
  const alone = workspaces === 0 && resource.spec.isolation !== 'client';
  const { max = alone ? 1 : DEFAULT_PROCESSES, idleTimeout = DEFAULT_IDLE } = resource.spec.processes ?? {};
  const homes = homesOf(resource, program, workspaces);
  return { kind: 'stdio', program, maxProcesses: max, idleTimeoutMs: durationMs(idleTimeout), homes };
}

function hostProgram(
  resource: McpServer,
  file: string,
  { command = [], args, variables, secrets }: Launch,
  local: boolean,
): Resolved<Program> {
  const [words, { workingDir }] = [[...command, ...args], resource.spec];
  const fixed = workingDir ?? projectOf(resource, file);
  const cwd = resolve(dirname(file), fixed ?? '.');
  const field = workingDir === undefined ? PROJECT_ANNOTATION : 'spec.workingDir';
  if (!existsSync(cwd)) return problem('InvalidSpec', `${field}: there is no folder ${cwd}`);
  const startsInProject = local && fixed === undefined && !namesFileIn(cwd, words);
  return resolved({ command: words, env: { ...inheritedVariables(), ...variables }, cwd, startsInProject, secrets });
}

function programOf(resource: McpServer, file: string, { values, local }: TargetOptions): Resolved<Program> {
  const { spec } = resource;
  const variables = values.variables(spec);
  if (!variables.ok) return variables;
  const [command, args = []] = [spec.command, spec.args].map((words) =>
    words?.map((word) => expand(word, variables.value)),
  );
  const launch = { variables: variables.value, secrets: values.secrets(spec), command, args };
  return spec.image === undefined
    ? hostProgram(resource, file, launch, local)
    : containerProgram(resource, file, launch);
}

export function targetOf(resource: McpServer, file: string, options: TargetOptions): Resolved<Target> {
  const { spec } = resource;
  if (spec.url !== undefined) {
    return withOpenApi(clusterTarget(resource), spec, (reference) => {
      const text = options.values.read('ConfigMap', reference);
      return text.ok ? resolved({ text: text.value }) : text;
    });
  }
  const program = programOf(resource, file, options);
  if (!program.ok) return program;
  const [transport, { port, path }] = [transportOf(spec), listenerOf(spec)];
  if (transport === 'stdio') return resolved(stdioTarget(resource, program.value, options.workspaces));
  const address = program.value.container ? `127.0.0.1:${hostPortOf(resource, file)}` : `localhost:${port}`;
  return resolved({ kind: 'url', url: `http://${address}${path}`, transport, program: program.value });
}
