// Declares `cortex memory` and its subcommands.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import type { ApiArguments } from '../memory/api.ts';
import type { IngestArguments } from '../memory/ingest.ts';
import type { LocalArguments } from '../memory/local.ts';
import type { MaintenanceArguments } from '../memory/maintenance.ts';
import type { McpArguments } from '../memory/mcp.ts';
import { hostOption, httpUrl, portOption, wholeNumber } from '../options.ts';

const uriOption = (): Option =>
  new Option('--mongodb-uri <uri>', 'a MongoDB replica set').env('CORTEX_MONGODB_URI').makeOptionMandatory();

const CREDENTIAL_HELP = '\nCallers must show CORTEX_MEMORY_CREDENTIAL. It may be unset only on a loopback address.';
const dataHome = process.env.XDG_DATA_HOME || join(homedir(), '.local/share');
const maintenance = (): Promise<typeof import('../memory/maintenance.ts')> => import('../memory/maintenance.ts');

const withModelOptions = (command: Command): Command =>
  command
    .addOption(
      new Option('--model-folder <directory>', 'an embedding model to search with, in place of the default').conflicts(
        'modelUrl',
      ),
    )
    .option(
      '--model-url <url>',
      'an OpenAI-compatible endpoint to embed with; its key comes from CORTEX_MODEL_KEY',
      httpUrl,
    )
    .option('--model <name>', 'the model at that endpoint');

export const memory = new Command('memory').description('what agents learn: notes, documents and conversations');

memory
  .command('ingest')
  .description("load a folder's Markdown and text files through the gateway; the token comes from CORTEX_TOKEN")
  .argument('<directory>')
  .addOption(
    new Option('--url <url>', 'the gateway').env('CORTEX_URL').argParser(httpUrl).default('http://127.0.0.1:8080'),
  )
  .option(
    '--prefix <path>',
    "what each file's source starts with, wherever the folder is (default: its path from its repository)",
  )
  .option('--shared', 'let every workspace that has memory read them')
  .option('--prune', 'forget the documents of files that were deleted from this folder')
  .addHelpText('after', '\nExample:\n  cortex memory ingest docs --shared')
  .action(async (directory: string, options: IngestArguments) => {
    await (await import('../memory/ingest.ts')).runIngest(directory, options);
  });

memory
  .command('export')
  .description('write the database as JSON Lines on standard output')
  .addOption(uriOption())
  .option('--workspace <name>', 'only what this workspace and its people own')
  .option('--person <id>', 'only what this person owns in that workspace')
  .action(async (options: MaintenanceArguments) => (await maintenance()).runExport(options));

memory
  .command('import')
  .description('add the records of an export; nothing is overwritten')
  .argument('<file>', 'an export, or - for standard input')
  .addOption(uriOption())
  .option('--workspace <name>', "put every record into this workspace; a person's stays theirs")
  .action(async (file: string, options: MaintenanceArguments) => (await maintenance()).runImport(file, options));

memory
  .command('erase')
  .description(
    'delete for good all that a workspace and its people own, shared or not, and print how much that is as JSON',
  )
  .argument('<workspace>')
  .addOption(uriOption())
  .option('--person <id>', 'only what this person owns there')
  .option('--dry-run', 'only count it')
  .action(async (workspace: string, options: MaintenanceArguments) =>
    (await maintenance()).runErase(workspace, options),
  );

withModelOptions(memory.command('local'))
  .description('run MongoDB, the API, the dashboard and the MCP server on loopback, for cortex dev')
  .addOption(portOption(3007, '--port', 'port of the MCP server'))
  .addOption(portOption(3006, '--api-port', 'port of the API and the dashboard'))
  .option('--mongodb-port <port>', 'port of MongoDB; the same data needs the same one', wholeNumber(1, 65535), 27117)
  .option('--mongod <program>', 'the MongoDB server to run', 'mongod')
  .option('--data <directory>', 'where the data is kept', join(dataHome, 'cortex/memory'))
  .option('--workspace <name>', 'the workspace that the dashboard shows', 'local')
  .action(async (options: LocalArguments) => (await import('../memory/local.ts')).runLocal(options));

withModelOptions(memory.command('api'))
  .description('serve memory-api and the dashboard')
  .addOption(hostOption())
  .addOption(portOption(3006))
  .addOption(uriOption())
  .addHelpText('after', CREDENTIAL_HELP)
  .action(async (options: ApiArguments) => (await import('../memory/api.ts')).runApi(options));

memory
  .command('mcp')
  .description('serve the MCP server in front of memory-api')
  .addOption(hostOption())
  .addOption(portOption(3007))
  .option('--api-url <url>', 'where memory-api listens', httpUrl, 'http://127.0.0.1:3006')
  .addHelpText('after', CREDENTIAL_HELP)
  .action(async (options: McpArguments) => (await import('../memory/mcp.ts')).runMcp(options));

memory
  .command('setup', { hidden: true })
  .description("make MongoDB's Secret, replica set and user, as the init container of memory-api does")
  .option('--members <count>', 'the replicas of the StatefulSet', wholeNumber(1, 7), 1)
  .option('--cluster-domain <name>', "the cluster's DNS domain", 'cluster.local')
  .action(async (options: { members: number; clusterDomain: string }) => {
    await (await import('../memory/setup.ts')).runSetup(options);
  });
