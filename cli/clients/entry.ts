// Cortex's entry in each client's config, and where that config is on this machine.
import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { ClientConfig } from '../../gateway/console/shapes.ts';
import { SERVER_NAME } from '../../workspace/agents.ts';
import { withSettings, type Setting } from '../../workspace/client-config.ts';
import { DEFAULT_PORT } from '../options.ts';
import { CLIENTS, type ClientName, type DesktopClient } from './clients.ts';

/** How a client is to reach a gateway. With no `url`, it starts `cortex stdio`. */
export interface Way {
  url?: string;
  token?: string;
  /** The port of the gateway on this machine. */
  port?: number;
}

export const CLIENT_NAMES = Object.keys(CLIENTS) as ClientName[];

/** The variables by which a user moves the folder that a config is in. */
const MOVED_BY = {
  '~/.claude.json': ['CLAUDE_CONFIG_DIR', '.claude.json'],
  '~/.codex/': ['CODEX_HOME', '/'],
  '~/.copilot/': ['COPILOT_HOME', '/'],
  '~/.gemini/settings.json': ['GEMINI_CLI_HOME', '.gemini/settings.json'],
  '~/.config/': ['XDG_CONFIG_HOME', '/'],
} as const;

export function configFileOf(name: ClientName): string {
  const apps = process.platform === 'darwin' ? '~/Library/Application Support' : (process.env.APPDATA ?? '~/.config');
  const path = CLIENTS[name].config.replace('APPS', apps);
  const [start, [variable, rest]] = Object.entries(MOVED_BY).find(
    ([one, [by]]) => path.startsWith(one) && process.env[by],
  ) ?? ['', ['', '']];
  const file = start
    ? join(process.env[variable] ?? '', rest, path.slice(start.length))
    : path.replace(/^~/, () => homedir());
  // opencode reads either name.
  return name === 'opencode' && existsSync(`${file}c`) ? `${file}c` : file;
}

/** A desktop program may have neither Node.js nor `cortex` on its PATH, and some clients pass on few variables. */
function ownCommand(): { command: string[]; env: Record<string, string> | undefined } {
  const moved = ['XDG_CONFIG_HOME', 'XDG_STATE_HOME'].flatMap((name) =>
    process.env[name] ? [[name, process.env[name]] as const] : [],
  );
  return {
    command: [process.execPath, realpathSync(process.argv[1] ?? '')],
    env: moved.length > 0 ? Object.fromEntries(moved) : undefined,
  };
}

function entryOf(client: DesktopClient, { url, token, port = DEFAULT_PORT }: Way): object {
  if (url !== undefined && client.entry) return client.entry(url, token ? { Authorization: `Bearer ${token}` } : {});
  const { command, env } = url === undefined ? ownCommand() : { command: ['cortex'], env: undefined };
  const flags = {
    '--url': url,
    '--port': port === DEFAULT_PORT ? undefined : String(port),
    '--project': url === undefined ? client.projectVariable : undefined,
  };
  const given = Object.entries(flags).flatMap(([flag, value]) => (value === undefined ? [] : [flag, value]));
  return client.program([...command, 'stdio', ...given], token ? { ...env, CORTEX_TOKEN: token } : env);
}

export function settingOf(name: ClientName, way: Way): Setting {
  // A client starts its login only when it has no Authorization header to send, so empty headers go, as unset fields do.
  const text = JSON.stringify(entryOf(CLIENTS[name], way), (key, value: unknown) =>
    key.endsWith('headers') && !way.token ? undefined : value,
  );
  return [[CLIENTS[name].servers, SERVER_NAME], JSON.parse(text)];
}

/** A config that has only Cortex's entry. */
export const configOf = (name: ClientName, way: Way): string =>
  withSettings('', CLIENTS[name].config, [settingOf(name, way)]).trim();

/** For the console, whose reader may be on another machine. */
export const configsOf = (way: Way): ClientConfig[] =>
  CLIENT_NAMES.toSorted().map((client) => ({
    client,
    file:
      way.url === undefined
        ? configFileOf(client)
        : CLIENTS[client].config.replace('APPS', "(your system's folder of settings)"),
    text: configOf(client, way),
  }));
