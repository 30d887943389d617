// Declares the commands that use a running gateway, on this machine or in a cluster.
import { Command, Option } from 'commander';
import type { ApprovalsArguments } from '../by-hand/approvals.ts';
import type { CallArguments } from '../by-hand/call.ts';
import type { GatewayArguments } from '../by-hand/gateway.ts';
import type { Scope } from '../cluster/resources.ts';
import { DEFAULT_PORT, httpUrl, namespaceOption, outputOption, portOption } from '../options.ts';
import type { StdioArguments } from '../stdio/run.ts';

const CREDENTIALS = "\nA gateway that needs a login opens your browser. For a workspace's token, set CORTEX_TOKEN.";

const atGateway = (name: string, otherwise: string): Command =>
  new Command(name)
    .option('--url <url>', `the gateway, such as https://cortex.example.com/mcp (default: ${otherwise})`, httpUrl)
    .option('--workspace <name>', 'keep to this one of your workspaces')
    .addHelpText('after', CREDENTIALS);

export const stdio = atGateway('stdio', "this machine's, which is started if none runs")
  .description("serve the gateway's tools over standard input and output, to one window of a client")
  .addOption(portOption(DEFAULT_PORT, '--port', "the port of this machine's gateway").conflicts('url'))
  .option('--project <folder>', "the window's folder (default: the current one)")
  .action(async (options: StdioArguments) => (await import('../stdio/run.ts')).runStdio(options));

export const tools = atGateway('tools', 'cortex dev')
  .description("list the tools, find those that have all the words, or show one tool's arguments")
  .argument('[words...]')
  .addOption(outputOption())
  .action(async (words: string[], options: GatewayArguments) =>
    (await import('../by-hand/tools.ts')).showTools(words, options),
  );

export const call = atGateway('call', 'cortex dev')
  .description('call a tool; exits with 1 if it fails')
  .argument('<tool>')
  .argument('[arguments...]', 'KEY=VALUE, or KEY:=JSON')
  .option('--json <object>', 'the arguments as a JSON object, or - to read it from standard input')
  .option('--dry-run', 'say which rule would decide the call, and run nothing')
  .addOption(outputOption())
  .addHelpText('after', '\nExample:\n  cortex call everything_get-sum a=2 b=3')
  .action(async (name: string, pairs: string[], options: CallArguments) =>
    (await import('../by-hand/call.ts')).callTool(name, pairs, options),
  );

export const approvals = atGateway('approvals', 'cortex dev')
  .description('list the calls that wait for approval, show one whole, or decide it')
  .argument('[request]')
  .addOption(new Option('--approve', 'let it run, once').conflicts('deny'))
  .option('--deny', 'refuse it')
  .addOption(outputOption())
  .action(async (id: string | undefined, options: ApprovalsArguments) =>
    (await import('../by-hand/approvals.ts')).runApprovals(id, options),
  );

export const status = atGateway('status', "cortex dev if it runs, and else your kubeconfig's cluster")
  .description('show the servers and their health, or one server with its tools and their digest')
  .argument('[name]', 'a server')
  .addOption(namespaceOption().conflicts('url'))
  .addOption(outputOption())
  .action(async (name: string | undefined, options: GatewayArguments & Scope) => {
    const { isServing, runningDev } = await import('../dev/record.ts');
    if (options.url !== undefined || (options.namespace === undefined && (await isServing(runningDev()))))
      await (await import('../by-hand/status.ts')).showGatewayStatus(name, options);
    else await (await import('../cluster/status.ts')).showStatus(name, options);
  });
