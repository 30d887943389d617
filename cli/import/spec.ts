// Converts one entry of a client's config to the spec of an McpServer.
import { z } from 'zod';
import { mcpServer } from '../../crds/mcp-server.ts';
import { isLoopback } from '../../net/addresses.ts';
import { describeIssues } from '../../operator/install/settings.ts';
import { VARIABLE, type Keys } from './keys.ts';

const text = z.union([z.string(), z.number(), z.boolean()], { error: 'must be text' }).transform(String);
const names = z.array(z.string()).optional();

const entry = z.object({
  type: z.enum(['stdio', 'local', 'http', 'streamable-http', 'streamableHttp', 'sse']).optional(),
  command: z.string().trim().min(1).optional(),
  args: z.array(text).default([]),
  env: z.record(z.string(), text.nullable()).default({}),
  url: z.string().optional(),
  serverUrl: z.string().optional(),
  httpUrl: z.string().optional(),
  headers: z.record(z.string(), text).default({}),
  tools: z.preprocess((value) => (value === '*' ? [value] : value), names),
  includeTools: names,
  disabledTools: names,
  excludeTools: names,
  disabled: z.boolean().optional(),
});
type Entry = z.output<typeof entry>;

export interface Context {
  name: string;
  keys: Keys;
  note: (message: string) => void;
}

const CREDENTIAL = /(key|token|secret|password)(=[^$]|$)|:\/\/[^/\s]*:[^$/\s][^/\s]*@/i;

function wordsOf({ command = '', args }: Entry, { note }: Context): string[] {
  // Cursor takes a whole command line here.
  const words = args.length === 0 && /^[-\w]+ [^"']*$/.test(command) ? command.split(/ +/) : [command, ...args];
  const wrapped = /^cmd(\.exe)?$/i.test(words[0] ?? '') && words[1]?.toLowerCase() === '/c';
  if (wrapped) note('"cmd /c" is left out, since only Windows has it');
  return words.slice(wrapped ? 2 : 0);
}

function warnOf(words: string[], { note }: Context): void {
  if (words[0] === 'docker' || words[0] === 'podman')
    note(`no pod has ${words[0]}; for a cluster, set image and command`);
  else if (words.some((word) => /^(\/|\.\.?[/\\]|~|[A-Za-z]:[/\\])/.test(word)))
    note('it names a path that no pod has');
  if (words.some((word, at) => CREDENTIAL.test(word) && !words[at + 1]?.startsWith('${'))) {
    note('an argument may be a credential, and is printed as it is; move it to env, and write $(NAME) in its place');
  }
}

function program(given: Entry, context: Context): object {
  const { name: server, keys, note } = context;
  const env = new Map<string, object>();
  for (const [name, value] of Object.entries(given.env)) {
    if (value === null) note(`env.${name} is null, and is left out`);
    else env.set(name, keys.refer(value, { wanted: name, use: `${server}: env.${name}` }));
  }
  // In a pod, $(NAME) is a variable and $$ is one dollar sign.
  const special = new RegExp(`${VARIABLE.source}|\\$(?=[$(])`, 'g');
  const words = wordsOf(given, context);
  warnOf(words, context);
  const command = words.map((word) =>
    word.replaceAll(special, (whole, variable?: string) => {
      if (variable === undefined) return '$$';
      const reference = keys.refer(whole, { wanted: variable, use: `${server}: args` });
      env.set(reference.secretKeyRef.key, reference);
      return `$(${reference.secretKeyRef.key})`;
    }),
  );
  if (Object.keys(given.headers).length > 0) note('headers are left out, since it is a command');
  return { command, env: env.size > 0 ? [...env].map(([name, valueFrom]) => ({ name, valueFrom })) : undefined };
}

function remote(url: string, given: Entry, { name: server, keys, note }: Context): object {
  if (url.includes('${')) throw new Error('its url holds a variable; write the value, or move it to a header');
  const [, ...parameters] = url.split(/[?&]/);
  if (parameters.some((parameter) => CREDENTIAL.test(parameter))) {
    note('its url may hold a credential, and is printed as it is; move it to a header');
  }
  if (isLoopback(URL.parse(url)?.hostname ?? '')) note('only `cortex dev` can reach a url on your machine');
  if (Object.keys(given.env).length > 0 || given.args.length > 0) note('env and args are left out, since it is a url');
  const headers = Object.entries(given.headers).flatMap(([name, value]) => {
    const issue = mcpServer.shape.spec.shape.headers.safeParse([{ name, value: '' }]).error?.issues[0];
    if (issue) note(`header ${name} is left out: ${issue.message}`);
    if (issue) return [];
    const prefix = /^(Bearer|Basic|Token) /i.exec(value)?.[0];
    const use = `${server}: headers.${name}${prefix ? `, after "${prefix}"` : ''}`;
    const wanted = `${server}_${name}`.toUpperCase();
    return { name, prefix, valueFrom: keys.refer(value.slice(prefix?.length), { wanted, use }) };
  });
  const sse = given.type ? given.type === 'sse' : /\/sse\/?(\?|$)/.test(url);
  return { url, transport: sse ? 'sse' : undefined, headers: headers.length > 0 ? headers : undefined };
}

function toolsOf({ tools, includeTools, disabledTools = [], excludeTools = [] }: Entry): object | undefined {
  const listed = tools ?? includeTools;
  const allow = listed?.includes('*') ? undefined : listed;
  const deny = [...disabledTools, ...excludeTools];
  return allow || deny.length > 0 ? { allow, deny: deny.length > 0 ? deny : undefined } : undefined;
}

/** Throws when the entry cannot become a server. */
export function specOf(value: unknown, context: Context): object {
  const { data: given, error } = entry.safeParse(value);
  if (error) throw new Error(describeIssues(error));
  const [url, ...more] = new Set([given.httpUrl, given.serverUrl, given.url].filter((one) => one !== undefined));
  if (more.length > 0 || (url === undefined) === (given.command === undefined)) {
    throw new Error('it needs either a command or one url');
  }
  for (const field of Object.keys(value as object).filter((key) => !Object.hasOwn(entry.shape, key))) {
    const reason = field === 'timeout' ? ', since clients differ in its unit; see spec.timeout' : '';
    context.note(`${field} is left out${reason}`);
  }
  const source = url === undefined ? program(given, context) : remote(url, given, context);
  return { ...source, tools: toolsOf(given), suspend: given.disabled || undefined };
}
