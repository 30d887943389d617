// Declares `cortex dev`.
import { Command } from 'commander';
import type { DevArguments } from '../dev/run.ts';
import { collect, filesOption, hostOption, originsOption, portOption } from '../options.ts';

export const dev = new Command('dev')
  .description('run the gateway, its guardrails and your servers from files, with no cluster; reloads on save')
  .addOption(filesOption().makeOptionMandatory())
  .addOption(hostOption())
  .addOption(portOption(8080))
  .option('--allow-host <name>', 'accept this name in Host, besides loopback; repeatable', collect)
  .addOption(originsOption())
  .option('--oidc-issuer <url>', 'accept the JWTs of this OpenID provider, for workspaces with spec.oidc')
  .option('--oidc-audience <audience>', "the audience that they must have (default: this gateway's origin)")
  .addHelpText('after', '\nExample:\n  cortex dev -f servers.yaml --port 8080')
  .action(async (options: DevArguments) => (await import('../dev/run.ts')).runDev(options));
