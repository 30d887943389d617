// Each client has its own words for the same things. This reads an entry of any of them into one form.
import { z } from 'zod';
import { objectAt } from '../../mcp/protocol/call.ts';
import { describeIssues } from '../../operator/install/settings.ts';

const text = z.union([z.string(), z.number(), z.boolean()], { error: 'must be text' }).transform(String);
const names = z.array(z.string()).optional();
const texts = z.record(z.string(), text.nullable()).nullish();
const seconds = z.number().positive().optional();

const entry = z.object({
  type: z
    .enum(['stdio', 'local', 'http', 'streamable-http', 'streamableHttp', 'streamable_http', 'remote', 'sse'])
    .optional(),
  command: z.union([z.string().trim().min(1), z.array(text).min(1)]).optional(),
  args: z.array(text).nullish(),
  env: texts,
  environment: texts,
  env_vars: names,
  envFile: z.string().optional(),
  cwd: z.string().optional(),
  url: z.string().optional(),
  serverUrl: z.string().optional(),
  httpUrl: z.string().optional(),
  headers: texts,
  http_headers: texts,
  env_http_headers: z.record(z.string(), z.string()).default({}),
  bearer_token_env_var: z.string().optional(),
  tools: z.preprocess((value) => (value === '*' ? [value] : value), names),
  includeTools: names,
  enabled_tools: names,
  disabledTools: names,
  excludeTools: names,
  disabled_tools: names,
  disabled: z.boolean().optional(),
  enabled: z.boolean().optional(),
  startup_timeout_sec: seconds,
  tool_timeout_sec: seconds,
});
type Given = z.output<typeof entry>;

/** These say nothing about how the server runs. */
const REMARKS = ['description', 'name', 'gallery', 'version', 'source'];

/** Variables are still as the config wrote them. */
export interface Server {
  /** Empty for a server with a `url`. */
  words: string[];
  env: Record<string, string>;
  envFile?: string;
  cwd?: string;
  url?: string;
  isSse?: boolean;
  headers: Record<string, string>;
  allow?: string[];
  deny: string[];
  isOff: boolean;
  startupSeconds?: number;
  callSeconds?: number;
}

export type Note = (message: string) => void;

function withoutNulls(field: string, values: Given['env'], note: Note): Record<string, string> {
  const entries = Object.entries(values ?? {});
  for (const [name] of entries.filter(([, value]) => value === null)) note(`${field}.${name} is null, and is left out`);
  return Object.fromEntries(entries.filter((one): one is [string, string] => one[1] !== null));
}

const split = (line: string): string[] =>
  Array.from(line.matchAll(/(?:"[^"]*"|'[^']*'|\S)+/g), ([word]) => word.replaceAll(/"([^"]*)"|'([^']*)'/g, '$1$2'));

function withoutWindows(words: string[], note: Note): string[] {
  const [program = '', flag = '', ...rest] = words;
  if (!/^cmd(\.exe)? \/c$/i.test(`${program} ${flag}`))
    return words.map((word, at) => (at === 0 ? word.replace(/^(\w+)\.(cmd|exe)$/i, '$1') : word));
  note('"cmd /c" is left out, since only Windows has it');
  return withoutWindows(rest.length === 1 ? rest.flatMap(split) : rest, note);
}

function wordsOf({ command = [], args }: Given, note: Note): string[] {
  // Cursor takes a whole command line here.
  const isLine = typeof command === 'string' && !args?.length && /^[-\w]+ /.test(command);
  return withoutWindows(isLine ? split(command) : [command, args ?? []].flat(), note);
}

function headersOf(given: Given, note: Note): Record<string, string> {
  const { headers, http_headers: more, env_http_headers: byVariable, bearer_token_env_var: token } = given;
  return {
    ...withoutNulls('headers', { ...headers, ...more }, note),
    ...Object.fromEntries(Object.entries(byVariable).map(([name, variable]) => [name, `\${${variable}:-}`])),
    ...(token && { Authorization: `Bearer \${${token}}` }),
  };
}

function toolsOf(given: Given): Pick<Server, 'allow' | 'deny'> {
  const listed = given.tools ?? given.includeTools ?? given.enabled_tools;
  const deny = [given.disabledTools, given.excludeTools, given.disabled_tools].flatMap((some) => some ?? []);
  return { allow: listed?.includes('*') ? undefined : listed, deny };
}

/** Zed once kept the program one level down. */
function flattened(value: unknown): unknown {
  const { path, ...inner } = objectAt(value, 'command') ?? {};
  return path ? { ...(value as object), ...inner, command: path } : value;
}

function parsed(value: unknown, note: Note): Given {
  if (value instanceof Error) throw value;
  const flat = flattened(value);
  // Codex keeps its own settings for each tool there.
  const hasToolSettings = objectAt(flat, 'tools') !== undefined;
  if (hasToolSettings) note('tools is left out, since its settings are for the client');
  const { data, error } = entry.safeParse(hasToolSettings ? { ...(flat as object), tools: undefined } : flat);
  if (error) throw new Error(describeIssues(error));
  const unknown = Object.entries(flat as object).filter(
    ([key]) => !Object.hasOwn(entry.shape, key) && !REMARKS.includes(key),
  );
  if (!data.command && unknown.some(([key]) => key === 'settings'))
    throw new Error('an extension of Zed runs it, and the config has no command');
  for (const [field] of unknown.filter(([, one]) => !/^(\[\]|\{\}|null)$/.test(JSON.stringify(one))))
    note(`${field} is left out${field === 'timeout' ? ', since clients differ in its unit; see spec.timeout' : ''}`);
  return data;
}

/** Throws when the entry cannot become a server. */
export function serverIn(value: unknown, note: Note): Server {
  const given = parsed(value, note);
  const [url, ...more] = new Set([given.httpUrl, given.serverUrl, given.url].filter((one) => one !== undefined));
  if (more.length > 0 || (url === undefined) === (given.command === undefined))
    throw new Error('it needs either a command or one url');
  const passed = Object.fromEntries((given.env_vars ?? []).map((name) => [name, `\${${name}:-}`]));
  return {
    words: wordsOf(given, note),
    env: { ...passed, ...withoutNulls('env', { ...given.env, ...given.environment }, note) },
    envFile: given.envFile,
    cwd: given.cwd,
    url,
    isSse: given.type && given.type !== 'remote' ? given.type === 'sse' : undefined,
    headers: headersOf(given, note),
    ...toolsOf(given),
    isOff: given.disabled === true || given.enabled === false,
    startupSeconds: given.startup_timeout_sec,
    callSeconds: given.tool_timeout_sec,
  };
}
