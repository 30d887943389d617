// Declares the commands that work on files, with no cluster.
import { Command, Option } from 'commander';
import type { DevArguments } from '../dev/run.ts';
import type { ImportArguments } from '../import/run.ts';
import type { RenderArguments, ValidateArguments } from '../offline/run.ts';
import {
  collect,
  DEFAULT_PORT,
  DEFAULT_SECRET,
  filesOption,
  hostOption,
  originsOption,
  outputOption,
  portOption,
} from '../options.ts';

const onFiles = (name: string): Command =>
  new Command(name)
    .addOption(filesOption().makeOptionMandatory())
    .option('-n, --namespace <name>', 'the namespace of objects that name none', 'cortex')
    .option('--no-restricted', 'accept pods that the Pod Security level restricted forbids');

export const validate = onFiles('validate')
  .description('find what the API server or the operator would refuse, with no cluster; exits with 1 on a fault')
  .addOption(outputOption())
  .addHelpText(
    'after',
    '\nExamples:\n  cortex validate -f servers.yaml\n  kubectl kustomize manifests/overlays/prod | cortex validate -f - -o json',
  )
  .action(async (options: ValidateArguments) => (await import('../offline/run.ts')).runValidate(options));

export const render = onFiles('render')
  .description('print the objects that the operator would apply, with no cluster')
  .option('--image <image>', "the Cortex image (default: the setting, or the operator's among the files)")
  .addHelpText('after', '\nExample:\n  kubectl kustomize manifests/overlays/prod | cortex render -f -')
  .action(async (options: RenderArguments) => (await import('../offline/run.ts')).runRender(options));

export const dev = new Command('dev')
  .description('run the gateway, its guardrails and your servers from files, with no cluster; reloads on save')
  .addOption(filesOption())
  .addOption(hostOption())
  .addOption(portOption(DEFAULT_PORT))
  .addOption(new Option('--background').hideHelp())
  .option('--allow-host <name>', 'accept this name in Host, besides loopback; repeatable', collect)
  .addOption(originsOption())
  .addOption(
    new Option('--tool-search', 'show every caller the search tools in place of all others').env('CORTEX_TOOL_SEARCH'),
  )
  .option('--audit-arguments', "show each tool call's arguments in its line, redacted")
  .option('--public-url <url>', 'where browsers reach this gateway (default: the address that it listens at)')
  .option('--oidc-issuer <url>', 'the OpenID provider of the people who may act as workspaces with spec.oidc')
  .option('--oidc-client-id <id>', "Cortex's application there; its secret is read from CORTEX_OIDC_CLIENT_SECRET")
  .option('--oidc-scope <scope>', 'a scope to ask the provider for; repeatable', collect)
  .option(
    '--oidc-audience <audience>',
    "accept the provider's JWTs for this, besides the gateway's URL; repeatable",
    collect,
  )
  .option('--oidc-claim <what=name>', 'the name of a claim, as in groups=realm_access.roles; repeatable', collect)
  .option('--oidc-admin-group <group>', "a group whose people see everyone's calls in the console; repeatable", collect)
  .option('--oidc-trust-email', 'count an address that comes with no email_verified')
  .option('--no-oidc-client-documents', "make every client register, and fetch no client's metadata")
  .addHelpText(
    'after',
    '\nWith no -f, it reads ~/.config/cortex, which cortex init fills.\n\nExample:\n  cortex dev -f servers.yaml',
  )
  .action(async (options: DevArguments) => (await import('../dev/run.ts')).runDev(options));

const IMPORT_HELP = `
Examples:
  cortex import --save-secrets .vscode/mcp.json > servers.yaml
  cortex import ~/.cursor/mcp.json | cortex dev -f -

What is changed or left out is listed on standard error. It exits with 1 if a server could not be imported.`;

export const importConfig = new Command('import')
  .description("print a client's MCP config, or a registry's server.json, as McpServers")
  .argument('<file>', 'the config file, or - for standard input')
  .option('--secret <name>', 'the Secret that credentials are read from', DEFAULT_SECRET)
  .option('--save-secrets', 'keep the credentials in a private file, where cortex dev finds them')
  .addHelpText('after', IMPORT_HELP)
  .action(async (file: string, options: ImportArguments) =>
    (await import('../import/run.ts')).runImport(file, options),
  );
