// The `cortex` command. Each file in commands/ declares arguments, and imports its code only when it runs.
import { Command } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { connect, revoke, status, workspace } from './commands/cluster.ts';
import { login, logout } from './commands/logins.ts';
import { memory } from './commands/memory.ts';
import { render, validate, dev, importConfig } from './commands/files.ts';
import { gateway, guardrails, operator, adapter, inject } from './commands/services.ts';
import { workspacePod } from './commands/workspace-pod.ts';

const EXAMPLES = `
Examples:
  cortex import .vscode/mcp.json > servers.yaml   # start from the servers that you have
  cortex dev -f servers.yaml                      # serve them at http://127.0.0.1:8080/mcp
  cortex validate -f servers.yaml                 # check them before kubectl apply`;

const program = new Command('cortex').description(manifest.description).version(manifest.version);
program.addHelpText('after', EXAMPLES);
const onFiles = [dev, login, logout, importConfig, validate, render];
const onCluster = [status, connect, workspace, revoke];
const services = [adapter, gateway, guardrails, operator, memory];
for (const command of [...onFiles, ...onCluster, ...services]) program.addCommand(command);
for (const command of [workspacePod, inject]) program.addCommand(command, { hidden: true });

try {
  await program.parseAsync();
} catch (error) {
  console.error(`cortex: ${error instanceof Error ? error.message : String(error)}`);
  process.exit(1);
}
