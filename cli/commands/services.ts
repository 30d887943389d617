// Declares the commands that are Cortex's own processes in a cluster.
import { Command, Option } from 'commander';
import type { EgressOptions } from '../../egress/run.ts';
import { LIMITS } from '../../mcp/protocol/limits.ts';
import type { OperatorOptions } from '../../operator/run.ts';
import { EGRESS } from '../../routes/egress.ts';
import { GATEWAY } from '../../routes/state.ts';
import type { AdapterArguments } from '../adapter.ts';
import type { GatewayArguments } from '../gateway.ts';
import type { GuardrailsOptions } from '../guardrails.ts';
import {
  collect,
  filesOption,
  hostOption,
  namespaceOption,
  originsOption,
  portOption,
  wholeNumber,
} from '../options.ts';

export const gateway = new Command('gateway')
  .description("serve the operator's routes, in a pod or outside with KUBECONFIG")
  .addOption(hostOption())
  .addOption(portOption(GATEWAY.port))
  .addOption(portOption(GATEWAY.internalPort, '--internal-port', 'port for metrics, the operator and other replicas'))
  .option('--guardrails <address>', 'host:port of the guardrails sidecar', '127.0.0.1:9001')
  .addOption(namespaceOption())
  .action(async (options: GatewayArguments) => (await import('../gateway.ts')).runGateway(options));

export const guardrails = new Command('guardrails')
  .description("serve the guardrails over gRPC (ExtMCP), as the gateway's sidecar or alone on files")
  .addOption(hostOption())
  .addOption(portOption(9001))
  .addOption(filesOption().conflicts('namespace'))
  .addOption(namespaceOption())
  .addHelpText('after', '\nOn any address but loopback, callers must show the token in CORTEX_GUARDRAILS_TOKEN.')
  .action(async (options: GuardrailsOptions) => (await import('../guardrails.ts')).runGuardrails(options));

export const operator = new Command('operator')
  .description('reconcile the McpServers and AgentWorkspaces of one namespace, in a pod or with KUBECONFIG')
  .addOption(namespaceOption())
  .option('--image <image>', "the Cortex image that stdio servers get their adapter from (default: the operator's own)")
  .addOption(hostOption())
  .addOption(portOption(9090, '--port', 'port of the probes and metrics'))
  .action(async (options: OperatorOptions) => {
    const { startOperator } = await import('../../operator/run.ts');
    const { log, onShutdown } = await (await import('../service.ts')).startService('operator');
    onShutdown(await startOperator(options, log));
  });

export const egress = new Command('egress')
  .description('serve as the proxy behind egress.hosts, which the operator deploys when a resource uses that field')
  .addOption(hostOption())
  .addOption(portOption(EGRESS.port))
  .addOption(portOption(EGRESS.internalPort, '--internal-port', 'port of the probes, metrics and denials'))
  .option('--token-sha256 <hex>', 'hash of the token with which the gateway reads the denials')
  .addOption(namespaceOption())
  .action(async (options: EgressOptions) => {
    const { startEgress } = await import('../../egress/run.ts');
    const { log, onShutdown } = await (await import('../service.ts')).startService('egress');
    onShutdown(await startEgress(options, log));
  });

const milliseconds = wholeNumber(1, 2 ** 31 - 1);

export const adapter = new Command('adapter')
  .description('serve any stdio MCP server over HTTP')
  .argument('<command...>', 'the server to run, after --')
  .addOption(hostOption())
  .addOption(portOption(8080))
  .addOption(originsOption())
  .option('--token-sha256 <hex>', 'hash of the token that callers must show (default: that of CORTEX_TOKEN)')
  .addOption(
    new Option('--isolation <kind>', 'one process for all, or one for each X-Cortex-Workspace; pod keeps no spare')
      .choices(['shared', 'workspace', 'pod'])
      .default('workspace'),
  )
  .option('--max-processes <count>', 'most processes at once, the warm one included', wholeNumber(1, 1000))
  .option('--admit-by-memory', "start a process only if it fits in the container's memory limit")
  .option(
    '--fallback-processes <count>',
    'most processes where neither of those two sets a limit',
    wholeNumber(1, 1000),
    8,
  )
  .option('--idle-timeout <ms>', "end a workspace's process after this long", milliseconds, LIMITS.idleSessionMs)
  .option('--startup-timeout <ms>', 'how long the start and the handshake may take (default: 120000)', milliseconds)
  .option('--homes <folder>', "where to keep each workspace's home (default: in your state folder)")
  .option('--home-link <path>', 'a path below the real home that every home links to; repeatable', collect)
  .option('--keep-home', 'give every workspace the real home')
  .option(
    '--secret-path <path>',
    "a file or folder whose contents are masked in the server's output; repeatable",
    collect,
  )
  .addHelpText('after', '\nExample:\n  cortex adapter --port 8080 -- npx -y @modelcontextprotocol/server-everything')
  .action(async (command: string[], options: AdapterArguments) =>
    (await import('../adapter.ts')).runAdapter(command, options),
  );

export const inject = new Command('inject')
  .description('copy the adapter and its Node into a folder, as the init container of a stdio server does')
  .argument('<directory>')
  .option('--shell', "copy only a shell, for the hook by which an HTTP server's pod waits for its calls")
  .action(async (folder: string, { shell }: { shell?: boolean }) => {
    const files = await import('../../adapter/inject.ts');
    await (shell ? files.injectShell(folder) : files.inject(import.meta.dirname, folder));
  });
