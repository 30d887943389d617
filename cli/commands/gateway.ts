// Declares `cortex gateway`.
import { Command } from 'commander';
import { GATEWAY } from '../../routes/state.ts';
import type { GatewayArguments } from '../gateway.ts';
import { hostOption, namespaceOption, portOption } from '../options.ts';

export const gateway = new Command('gateway')
  .description("serve the operator's routes, in a pod or outside with KUBECONFIG")
  .addOption(hostOption())
  .addOption(portOption(GATEWAY.port))
  .addOption(portOption(GATEWAY.internalPort, '--internal-port', 'port for metrics, the operator and other replicas'))
  .option('--guardrails <address>', 'host:port of the guardrails sidecar', '127.0.0.1:9001')
  .addOption(namespaceOption())
  .action(async (options: GatewayArguments) => (await import('../gateway.ts')).runGateway(options));
