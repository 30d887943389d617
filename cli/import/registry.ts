// A server.json of the MCP registry, as the entry that a client would make of it.
import { z } from 'zod';
import { isObject } from '../../json/exact.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { describeIssues } from '../../operator/install/settings.ts';

const text = z.coerce.string().optional();
const given = { value: text, default: text, isRequired: z.boolean().optional(), isSecret: z.boolean().optional() };
const input = z.object({
  ...given,
  name: z.string().optional(),
  type: z.string().optional(),
  format: z.string().optional(),
  valueHint: z.string().optional(),
  variables: z.record(z.string(), z.object(given)).default({}),
});
const inputs = z.array(input).default([]);
const remote = z.object({
  type: text,
  transportType: text,
  url: text,
  headers: inputs,
  variables: input.shape.variables,
});
const serverJson = z.object({
  name: z.string(),
  remotes: z.array(remote).default([]),
  packages: z
    .array(
      z.object({
        registryType: text,
        registryName: text,
        identifier: text,
        name: text,
        version: text,
        transport: remote.optional(),
        runtimeArguments: inputs,
        packageArguments: inputs,
        environmentVariables: inputs,
      }),
    )
    .default([]),
});
type Input = z.output<typeof input>;
type Package = z.output<typeof serverJson>['packages'][number];

/** Earlier versions of the schema wrote `is_required` for `isRequired`. */
function camelCased(value: unknown, parent = ''): unknown {
  if (Array.isArray(value)) return value.map((one) => camelCased(one));
  if (!isObject(value)) return value;
  const keyOf = (key: string): string =>
    parent === 'variables' ? key : key.replaceAll(/_(\w)/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(value).map(([key, one]) => [keyOf(key), camelCased(one, key)]));
}

const asVariable = (name: string): string => name.replace(/^-+/, '').replaceAll(/\W/g, '_').toUpperCase();

const filled = (template: string, variables: Input['variables']): string =>
  template.replaceAll(
    /(?<!\$)\{([-\w]+)\}/g,
    (_, name: string) => variables[name]?.value ?? variables[name]?.default ?? `\${${asVariable(name)}}`,
  );

/** Undefined for an input that may be left out, and that the user has to think of. */
function valueOf(one: Input, variable: string): string | undefined {
  if (one.value !== undefined) return filled(one.value, one.variables);
  return one.default ?? (one.isRequired ? `\${${asVariable(variable)}}` : undefined);
}

function wordsOf(one: Input): string[] {
  if (one.type === 'named' && one.format === 'boolean')
    return (one.value ?? one.default ?? String(one.isRequired)) === 'true' ? [one.name ?? ''] : [];
  const value = valueOf(one, one.valueHint ?? one.name ?? 'argument');
  if (value === undefined) return [];
  return one.type === 'named' && one.name ? [one.name, value] : [value];
}

function programOf(found: Package): object | undefined {
  const { identifier: name = found.name ?? '', registryType = found.registryName ?? '', version, transport } = found;
  const env = found.environmentVariables.map(
    ({ name: key = '', ...one }) => [key, valueOf(one, key) ?? `\${${key}:-}`] as const,
  );
  const [before, after] = [found.runtimeArguments.flatMap(wordsOf), found.packageArguments.flatMap(wordsOf)];
  const pinned = (mark: string): string => (version && !/.[:@][^/]+$/.test(name) ? name + mark + version : name);
  const docker = [
    'docker',
    'run',
    '-i',
    ...env.flatMap(([key]) => ['-e', key]),
    ...found.runtimeArguments.filter(({ type }) => type === 'named').flatMap(wordsOf),
    pinned(':'),
  ];
  const commands: Record<string, string[]> = {
    npm: ['npx', '-y', ...before, pinned('@')],
    pypi: ['uvx', ...before, pinned('@')],
    oci: docker,
    docker,
  };
  const command = Object.hasOwn(commands, registryType) && commands[registryType];
  return command && (transport?.type ?? 'stdio') === 'stdio'
    ? { command: [...command, ...after], env: Object.fromEntries(env) }
    : undefined;
}

function remoteOf(
  { type, transportType, url = '', headers, variables }: z.output<typeof remote>,
  server: string,
): object {
  const values = headers.map(({ name = '', ...one }) => [name, valueOf(one, `${server}_${name}`)] as const);
  return {
    type: type ?? transportType,
    url: filled(url, variables),
    headers: Object.fromEntries(values.filter(([, value]) => value !== undefined)),
  };
}

/** Many servers are called just `mcp`, under their maker's name. */
function shortName(whole: string): string {
  const [owner = '', last = owner] = whole.split('/');
  return /^(mcp|server|mcp-server)$/.test(last) ? (owner.split('.').at(-1) ?? last) : last;
}

/** Undefined for any other kind of file. A package that runs here is preferred to a hosted server. */
export function registryEntry(root: unknown): { name: string; value: unknown } | undefined {
  const server = objectAt(root, 'server') ?? root;
  if (!isObject(server) || typeof server.name !== 'string') return undefined;
  if (!(server.packages ?? server.remotes) && !/server\.schema\.json/.test(String(server.$schema))) return undefined;
  const name = shortName(server.name);
  const { data, error } = serverJson.safeParse(camelCased(server));
  if (error) return { name, value: new Error(describeIssues(error)) };
  const ways = [
    ...data.packages.flatMap((one) => programOf(one) ?? []),
    ...data.remotes.map((one) => remoteOf(one, name)),
  ];
  return {
    name,
    value: ways[0] ?? new Error('it has no remote, and no stdio package of npm, PyPI or an image registry'),
  };
}
