// `cortex connect`: prints a client's MCP config, or writes it into that client's file.
import type { Scope } from '../cluster/resources.ts';
import type { ClientName } from './clients.ts';
import { ConfigFile } from './config-file.ts';
import { configFileOf, configOf, settingOf, type Way } from './entry.ts';

export interface ConnectArguments extends Scope {
  client?: ClientName;
  url?: string;
  port: number;
  write?: boolean;
}

function adviceOn({ url, token }: Way): string {
  if (token) return ' It holds the token, so keep it out of git.';
  return url === undefined ? '' : ' The client will ask you to log in, if the gateway needs that.';
}

/** Only the config goes to standard output, so that it can be sent to a file. */
export async function runConnect(workspace: string | undefined, options: ConnectArguments): Promise<void> {
  const way: Way & { agent?: ClientName } =
    workspace === undefined
      ? options
      : await (await import('../cluster/connect.ts')).wayToWorkspace(workspace, options);
  const client = options.client ?? way.agent ?? 'claude';
  if (!options.write) {
    console.error(`Merge this into ${configFileOf(client)}, or let --write do it.${adviceOn(way)}`);
    return console.log(configOf(client, way));
  }
  const file = new ConfigFile(configFileOf(client));
  const backup = file.change([settingOf(client, way)], { holdsSecret: !!way.token });
  console.log(`${file.path} now has Cortex.${adviceOn(way)}${backup ? `\nIts earlier text is in ${backup}.` : ''}`);
}
