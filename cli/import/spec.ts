// Converts one entry of a client's config to the spec of an McpServer.
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { isLoopback } from '../../net/addresses.ts';
import { namesFileIn } from '../dev/target.ts';
import { isCredential } from './credentials.ts';
import { serverIn, type Note, type Server } from './dialects.ts';
import type { Entry } from './entry.ts';
import { Environment } from './environment.ts';
import { headerOf } from './headers.ts';
import type { Keys } from './keys.ts';
import { fileText, plainText } from './variables.ts';
import { containerIn, runsContainer, withoutRemote, type Container } from './wrappers.ts';

export interface Context {
  name: string;
  entry: Entry;
  keys: Keys;
  note: Note;
  /** Says why the server runs only under `cortex dev`. */
  notInPod: Note;
}

export interface Converted {
  spec: object;
  /** The data of the ConfigMap that `defaultsName` names, if the spec reads one. */
  defaults?: Record<string, string>;
}

export const defaultsName = (server: string): string => `${server}-defaults`;

/** The programs that the stock images have. */
const STOCK = /^(npx|npm|node|uv|uvx|python3?|sh|bash)$/;
const PATH = /^(--?[-\w]+=)?(\/|\.\.?([/\\]|$)|~|[A-Za-z]:[/\\])/;
const RELATIVE_FILE = /^[\w.][-\w./\\]*\.([cm]?[jt]s|py|jar|dll|csproj|sh)$/;

const folderOf = ({ project, file }: Entry): string => project ?? dirname(resolve(file));

function withEnvFile<T extends Pick<Server, 'env' | 'envFile'>>(holder: T, entry: Entry): T {
  if (holder.envFile === undefined) return holder;
  return {
    ...holder,
    env: { ...parseEnv(fileText(plainText(holder.envFile, entry, 'envFile'), entry)), ...holder.env },
  };
}

const environmentOf = (env: Record<string, string>, { name, entry, keys }: Context): Environment =>
  new Environment(name, entry, keys, env);

function withEnvironment(spec: object, { env, defaults }: Environment, { name }: Context): Converted {
  if (Object.keys(defaults).length === 0) return { spec: { ...spec, env } };
  return { spec: { ...spec, env, envFrom: [{ configMapRef: { name: defaultsName(name) } }] }, defaults };
}

/** A server that belongs to no project starts in that of each window, unless its command names a file beside the config. */
function workingDirOf({ cwd }: Server, command: string[], { entry }: Context): string | undefined {
  const given = cwd === undefined ? '.' : plainText(cwd, entry, 'cwd');
  if (given !== '.')
    return resolve(
      folderOf(entry),
      given.replace(/^~(?=\/|$)/, () => homedir()),
    );
  const isRelative = command.some((word) => /^(--?[-\w]+=)?\.\.?(\/|$)/.test(word) || RELATIVE_FILE.test(word));
  const needsFolder =
    namesFileIn(folderOf(entry), command) || (entry.project !== undefined && (isRelative || cwd !== undefined));
  return needsFolder ? folderOf(entry) : undefined;
}

function whyNotInPod(server: Server, [program = '', ...args]: string[]): string | undefined {
  if (runsContainer(server)) return `no pod has ${program}, and this run has an option that a spec has no equal of`;
  const path = [program, ...args].find((word) => PATH.test(word) || RELATIVE_FILE.test(word));
  if (path !== undefined) return `it names ${path}, a path that no pod has`;
  return STOCK.test(program) ? undefined : `no stock image has ${program}; set image`;
}

function program(server: Server, context: Context): Converted {
  const environment = environmentOf(server.env, context);
  const command = environment.words(server.words);
  const workingDir = workingDirOf(server, command, context);
  const why = whyNotInPod(server, command) ?? (workingDir && `no pod has the folder ${workingDir}`);
  if (why) context.notInPod(why);
  const ofWindows = command.find((word) => /^[A-Za-z]:[/\\]/.test(word));
  if (ofWindows) context.note(`${ofWindows} is a path of Windows; name this system's`);
  return withEnvironment({ command, workingDir }, environment, context);
}

function volumesOf({ mounts }: Container, { entry, notInPod }: Context): object {
  const volumes = mounts.map(({ source }, at) => {
    const [name, given] = [`volume-${at + 1}`, plainText(source, entry, 'volume')];
    if (/^\w[-\w.]*$/.test(given)) return { name, persistentVolumeClaim: { claimName: given } };
    if (given.startsWith('.') && !entry.project)
      throw new Error("it mounts each window's own folder, and a spec's volumes are fixed");
    notInPod(`it mounts ${given}, a folder of this machine`);
    return {
      name,
      hostPath: {
        path: resolve(
          folderOf(entry),
          given.replace(/^~(?=\/|$)/, () => homedir()),
        ),
      },
    };
  });
  const volumeMounts = mounts.map(({ target, readOnly }, at) => ({
    name: volumes[at]?.name,
    mountPath: plainText(target, entry, 'volume'),
    readOnly: readOnly || undefined,
  }));
  return mounts.length > 0 ? { volumes, volumeMounts } : {};
}

function image(container: Container, context: Context): Converted {
  const { entrypoint, workdir } = container;
  const environment = environmentOf(withEnvFile(container, context.entry).env, context);
  const args = container.args.length > 0 ? environment.words(container.args) : undefined;
  const name = plainText(container.image, context.entry, 'image');
  if (entrypoint === undefined)
    context.notInPod(`a pod needs the image's entrypoint as command; docker image inspect ${name} shows it`);
  const spec = { image: name, transport: 'stdio', command: entrypoint && [entrypoint], args, workingDir: workdir };
  return withEnvironment({ ...spec, ...volumesOf(container, context) }, environment, context);
}

function remote(given: string, server: Server, context: Context): Converted {
  const url = plainText(given, context.entry, 'url');
  if (isCredential('', url))
    throw new Error(
      'its url holds a credential, which no resource should; send it in a header, or log in with cortex login',
    );
  if (isLoopback(URL.parse(url)?.hostname ?? '')) context.notInPod('only `cortex dev` can reach a url on your machine');
  if (Object.keys(server.env).length > 0 || server.words.length > 0)
    context.note('env and args are left out, since it is a url');
  const headers = Object.entries(server.headers).flatMap(([name, value]) => headerOf(name, value, context));
  const isSse = server.isSse ?? /\/sse\/?(\?|$)/.test(url);
  return { spec: { url, transport: isSse ? 'sse' : undefined, headers: headers.length > 0 ? headers : undefined } };
}

function sourceOf(server: Server, context: Context): Converted {
  if (server.url !== undefined) return remote(server.url, server, context);
  if (Object.keys(server.headers).length > 0) context.note('headers are left out, since it is a command');
  const container = containerIn(server);
  return container ? image(container, context) : program(server, context);
}

const duration = (seconds: number | undefined): string | undefined => (seconds ? `${Math.ceil(seconds)}s` : undefined);

/** Throws when the entry cannot become a server. */
export function specOf(context: Context): Converted {
  const { entry } = context;
  const server = withoutRemote(withEnvFile(serverIn(entry.value, context.note), entry));
  const [{ spec, defaults }, { allow }] = [sourceOf(server, context), server];
  const deny = [...server.deny, ...(entry.denied ?? [])];
  const rest = {
    tools: allow || deny.length > 0 ? { allow, deny: deny.length > 0 ? deny : undefined } : undefined,
    timeout: duration(server.callSeconds),
    startupTimeout: duration(server.startupSeconds),
    suspend: server.isOff || entry.isOff || undefined,
  };
  return { spec: { ...spec, ...rest }, defaults };
}
