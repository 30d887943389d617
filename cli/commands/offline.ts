// Declares `cortex validate` and `cortex render`.
import { Command, Option } from 'commander';
import type { RenderArguments, ValidateArguments } from '../offline/run.ts';
import { filesOption } from '../options.ts';

const onFiles = (name: string): Command =>
  new Command(name)
    .addOption(filesOption().makeOptionMandatory())
    .option('-n, --namespace <name>', 'the namespace of objects that name none', 'cortex')
    .option('--no-restricted', 'accept pods that the Pod Security level restricted forbids');

export const validate = onFiles('validate')
  .description('find what the API server or the operator would refuse, with no cluster; exits with 1 on a fault')
  .addOption(new Option('-o, --output <form>', 'the form of the report').choices(['text', 'json']).default('text'))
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
