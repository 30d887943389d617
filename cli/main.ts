// The `cortex` command. Each file in commands/ declares arguments, and imports its code only when it runs.
import { Command } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { connect, init } from './commands/clients.ts';
import { doctor, revoke, workspace } from './commands/cluster.ts';
import { approvals, call, status, stdio, tools } from './commands/gateway.ts';
import { login, logout } from './commands/logins.ts';
import { memory } from './commands/memory.ts';
import { render, validate, dev, importConfig } from './commands/files.ts';
import { egress, gateway, guardrails, operator, adapter, inject } from './commands/services.ts';
import { workspacePod } from './commands/workspace-pod.ts';

const EXAMPLES = `
Examples:
  cortex init                        # bring in the servers that your agents have
  cortex dev                         # serve them at http://127.0.0.1:8080/mcp, with a console
  cortex tools                       # see what they offer
  cortex validate -f servers.yaml    # check resources before kubectl apply`;

const program = new Command('cortex').description(manifest.description).version(manifest.version);
program.addHelpText('after', EXAMPLES);
const onFiles = [init, dev, connect, importConfig, validate, render];
const onGateway = [stdio, status, tools, call, approvals, login, logout];
const onCluster = [doctor, workspace, revoke];
const services = [adapter, gateway, guardrails, operator, egress, memory];
for (const command of [...onFiles, ...onGateway, ...onCluster, ...services]) program.addCommand(command);
for (const command of [workspacePod, inject]) program.addCommand(command, { hidden: true });

try {
  await program.parseAsync();
} catch (error) {
  console.error(`cortex: ${error instanceof Error ? error.message : String(error)}`);
  process.exit(1);
}
