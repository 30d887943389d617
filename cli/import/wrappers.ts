// Sees through the commands that only stand for something else: `mcp-remote` for a URL, and `docker run` for an image.
import { basename } from 'node:path';
import { parseArgs, type ParseArgsOptionsConfig } from 'node:util';
import type { Server } from './dialects.ts';

export interface Container {
  image: string;
  entrypoint?: string;
  args: string[];
  env: Record<string, string>;
  envFile?: string;
  workdir?: string;
  mounts: { source: string; target: string; readOnly: boolean }[];
}

const [FLAG, VALUE, VALUES] = [{ type: 'boolean' }, { type: 'string' }, { type: 'string', multiple: true }] as const;

const REMOTE_OPTIONS = {
  header: VALUES,
  transport: VALUE,
  host: VALUE,
  'allow-http': FLAG,
  debug: FLAG,
  silent: FLAG,
} satisfies ParseArgsOptionsConfig;

/** The entry stays a command if it has an option that a `url` server has no equal of. */
export function withoutRemote(server: Server): Server {
  const at = server.words.findIndex((word) => /^mcp-remote(@.*)?$/.test(basename(word)));
  const isLauncher = server.words
    .slice(0, at)
    .every((word) => /^(npx|bunx|pnpx|pnpm|dlx|-y|--yes)$/.test(basename(word)));
  if (at < 0 || !isLauncher) return server;
  try {
    const { values, positionals } = parseArgs({
      args: server.words.slice(at + 1),
      options: REMOTE_OPTIONS,
      allowPositionals: true,
    });
    // mcp-remote fills in the entry's own variables itself.
    const filled = (text: string): string =>
      text.replaceAll(/\$\{(\w+)\}/g, (whole, name: string) => server.env[name] ?? whole);
    const headers = (values.header ?? []).map((line) => filled(line).split(/:\s*(.*)/s, 2) as [string, string]);
    const [url] = positionals;
    // A variable that no header uses, such as a proxy's, is a setting of mcp-remote itself.
    const hasSettings = Object.keys(server.env).some((name) => !server.words.join().includes(`\${${name}}`));
    if (url === undefined || hasSettings || headers.some(({ length }) => length < 2)) return server;
    const isSse = values.transport === undefined ? undefined : values.transport.startsWith('sse');
    return { ...server, words: [], env: {}, url: filled(url), isSse, headers: Object.fromEntries(headers) };
  } catch {
    return server;
  }
}

const RUN_OPTIONS = {
  interactive: { ...FLAG, short: 'i' },
  rm: FLAG,
  init: FLAG,
  name: VALUE,
  pull: VALUE,
  env: { ...VALUES, short: 'e' },
  'env-file': VALUE,
  volume: { ...VALUES, short: 'v' },
  mount: VALUES,
  workdir: { ...VALUE, short: 'w' },
  entrypoint: VALUE,
} satisfies ParseArgsOptionsConfig;

function mountOf(text: string): Container['mounts'][number] {
  const fields = new Map(text.split(',').map((field) => field.split(/=(.*)/s, 2) as [string, string | undefined]));
  const [source, target] = [
    fields.get('source') ?? fields.get('src'),
    fields.get('target') ?? fields.get('destination') ?? fields.get('dst'),
  ];
  if (!source || !target) throw new Error('a mount with no source');
  return { source, target, readOnly: ['ro', 'readonly'].some((key) => fields.has(key) && fields.get(key) !== 'false') };
}

function volumeOf(text: string): Container['mounts'][number] {
  const [, source, target, mode] = /^(.+):(\/[^:]*)(?::(ro|rw))?$/.exec(text) ?? [];
  if (!source || !target) throw new Error('a volume with no source');
  return { source, target, readOnly: mode === 'ro' };
}

export const runsContainer = ({ words: [program = '', verb] }: Server): boolean =>
  ['docker', 'podman'].includes(basename(program)) && verb === 'run';

/** Undefined also when the command has an option that a spec has no equal of, such as `--network`. */
export function containerIn(server: Server): Container | undefined {
  if (!runsContainer(server) || Object.keys(server.env).some((name) => /^(DOCKER|CONTAINERS?)_/.test(name)))
    return undefined;
  const args = server.words.slice(2);
  const { tokens } = parseArgs({ args, options: RUN_OPTIONS, strict: false, tokens: true });
  const image = tokens.find((token) => token.kind === 'positional');
  try {
    const { values } = parseArgs({ args: args.slice(0, image?.index), options: RUN_OPTIONS });
    // `-e NAME` passes on the entry's variable, or else the client's own if it has one.
    const env = (values.env ?? [])
      .map((pair) => pair.split(/=(.*)/s, 2))
      .map(([name = '', value]) => [name, value ?? server.env[name] ?? `\${${name}:-}`] as const);
    const mounts = [...(values.volume ?? []).map(volumeOf), ...(values.mount ?? []).map(mountOf)];
    const { entrypoint, workdir, 'env-file': envFile } = values;
    return (
      image && {
        image: image.value,
        entrypoint,
        args: args.slice(image.index + 1),
        env: Object.fromEntries(env),
        envFile,
        workdir,
        mounts,
      }
    );
  } catch {
    return undefined;
  }
}
