// Declares `cortex operator`.
import { Command } from 'commander';
import type { OperatorOptions } from '../../operator/run.ts';
import { hostOption, namespaceOption, portOption } from '../options.ts';
import { onShutdown } from '../shutdown.ts';

export const operator = new Command('operator')
  .description('reconcile the McpServers and AgentWorkspaces of one namespace, in a pod or with KUBECONFIG')
  .addOption(namespaceOption())
  .option('--image <image>', "the Cortex image that stdio servers get their adapter from (default: the operator's own)")
  .addOption(hostOption())
  .addOption(portOption(9090, '--port', 'port of the probes and metrics'))
  .action(async (options: OperatorOptions) => {
    const { startOperator } = await import('../../operator/run.ts');
    onShutdown(await startOperator(options));
  });
