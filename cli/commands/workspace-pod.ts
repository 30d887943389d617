// Declares `cortex workspace-pod`, which runs inside an agent's pod.
import { Command } from 'commander';

export const workspacePod = new Command('workspace-pod').description("what runs inside an agent's pod");

workspacePod
  .command('prepare')
  .description('copy Cortex and its Node into a folder, and lay out the volume, as the init container does')
  .argument('<directory>')
  .argument('<volume>')
  .action(async (directory: string, volume: string) => {
    await (await import('../../adapter/inject.ts')).inject(import.meta.dirname, directory);
    (await import('../../workspace/pod.ts')).prepareVolume(volume);
  });

workspacePod
  .command('run')
  .description('keep the config, skills and files in place, and run the command')
  .argument('[command...]')
  .action(async (command: string[]) => (await import('../../workspace/pod.ts')).runWorkspacePod(command));

workspacePod
  .command('tunnel')
  .description("join standard input and output to a host through HTTPS_PROXY, as ssh's ProxyCommand")
  .argument('<host:port>')
  .action(async (authority: string) => (await import('../../workspace/ssh-proxy.ts')).carrySsh(authority));
