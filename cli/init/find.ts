// Finds the user's agents, and the servers in their configs and in those of the current folder.
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { isObject } from '../../json/exact.ts';
import { SERVER_NAME } from '../../workspace/agents.ts';
import type { ClientName } from '../clients/clients.ts';
import { CLIENT_NAMES, configFileOf } from '../clients/entry.ts';
import { NoServers, PROJECT_CONFIGS } from '../import/config.ts';
import type { Entry } from '../import/entry.ts';
import { entriesInFile } from '../import/run.ts';

export interface Config {
  file: string;
  /** Absent for a project's own config, which a team may share. It is read, and never changed. */
  client?: ClientName;
  entries: Entry[];
  /** Why it cannot be read. */
  fault?: string;
}

const PROGRAMS: Partial<Record<ClientName, string>> = { antigravity: 'agy', vscode: 'code' };

function isInstalled(client: ClientName): boolean {
  const file = configFileOf(client);
  const folders = (process.env.PATH ?? '').split(delimiter);
  const hasFolder = dirname(file) !== homedir() && existsSync(dirname(file));
  return (
    existsSync(file) || hasFolder || folders.some((folder) => existsSync(join(folder, PROGRAMS[client] ?? client)))
  );
}

const isCortex = ({ name, value }: Entry): boolean =>
  name === SERVER_NAME ||
  (isObject(value) && /\bcortex(\.js)? stdio\b/.test([value.command, value.args].flat().join(' ')));

async function configAt(file: string, client?: ClientName): Promise<Config> {
  try {
    const isEmpty = !existsSync(file) || readFileSync(file, 'utf8').trim() === '';
    const entries = (isEmpty ? [] : await entriesInFile(file)).filter((entry) => !isCortex(entry));
    return { file, client, entries };
  } catch (error) {
    return {
      file,
      client,
      entries: [],
      fault:
        error instanceof NoServers
          ? undefined
          : `${file} is left out: ${(error as Error).message.replace(`${file}:`, '').trim()}`,
    };
  }
}

export function findConfigs(): Promise<Config[]> {
  const ofClients = CLIENT_NAMES.filter(isInstalled).map((client) => configAt(configFileOf(client), client));
  const isHome = realpathSync('.') === realpathSync(homedir());
  const ofProject = isHome
    ? []
    : PROJECT_CONFIGS.filter((file) => existsSync(file)).map((file) => configAt(resolve(file)));
  return Promise.all([...ofClients, ...ofProject]);
}
