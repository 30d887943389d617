// Declares the commands that point agents at Cortex.
import { Command, Option } from 'commander';
import { CLIENTS } from '../clients/clients.ts';
import type { ConnectArguments } from '../clients/connect.ts';
import type { InitArguments } from '../init/run.ts';
import { DEFAULT_PORT, httpUrl, namespaceOption, portOption } from '../options.ts';

const localPort = (): Option => portOption(DEFAULT_PORT, '--port', "the port of this machine's gateway");

export const init = new Command('init')
  .description("bring in the servers from your agents' configs, and point those agents at Cortex; asks first")
  .option('-y, --yes', 'show the changes, and make them without asking')
  .option('--undo', 'take back the last init')
  .addOption(localPort())
  .action(async (options: InitArguments) =>
    options.undo ? (await import('../init/undo.ts')).undoInit() : (await import('../init/run.ts')).runInit(options),
  );

export const connect = new Command('connect')
  .description("print or write a client's MCP config, for this machine's gateway or for a workspace in a cluster")
  .argument('[workspace]', 'a workspace in the cluster, whose token the config is to hold')
  .addOption(
    new Option('--client <client>', "whose config (default: the workspace's agent, or claude)").choices(
      Object.keys(CLIENTS),
    ),
  )
  .option('--url <url>', "the gateway's endpoint (default: the workspace's status.url, or else cortex stdio)", httpUrl)
  .option('--write', "put it in the client's own config file, and keep a backup")
  .addOption(localPort())
  .addOption(namespaceOption())
  .addHelpText(
    'after',
    '\nExamples:\n  cortex connect --client cursor --write\n  cortex connect --url https://cortex.example.com/mcp',
  )
  .action(async (name: string | undefined, options: ConnectArguments) =>
    (await import('../clients/connect.ts')).runConnect(name, options),
  );
