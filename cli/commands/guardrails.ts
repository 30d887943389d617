// Declares `cortex guardrails`.
import { Command } from 'commander';
import type { GuardrailsOptions } from '../guardrails.ts';
import { filesOption, hostOption, namespaceOption, portOption } from '../options.ts';

export const guardrails = new Command('guardrails')
  .description("serve the guardrails over gRPC (ExtMCP), as the gateway's sidecar or alone on files")
  .addOption(hostOption())
  .addOption(portOption(9001))
  .addOption(filesOption().conflicts('namespace'))
  .addOption(namespaceOption())
  .addHelpText('after', '\nOn any address but loopback, callers must show the token in CORTEX_GUARDRAILS_TOKEN.')
  .action(async (options: GuardrailsOptions) => (await import('../guardrails.ts')).runGuardrails(options));
