// Declares `cortex workspace-pod`, which runs inside an agent's pod.
import { Command } from 'commander';

export const workspacePod = new Command('workspace-pod').description("what runs inside an agent's pod");

workspacePod
  .command('prepare')
  .description('copy Cortex and its Node into a folder, and lay out the volume, as the init container does')
  .argument('<directory>')
  .argument('<volume>')
  .action(async (directory: string, volume: string) => {
    const [{ inject }, { prepareVolume }] = await Promise.all([
      import('../../adapter/inject.ts'),
      import('../../workspace/pod.ts'),
    ]);
    await inject(import.meta.dirname, directory);
    prepareVolume(volume);
  });

workspacePod
  .command('run')
  .description('keep the config, skills and files in place, and run the command')
  .argument('[command...]')
  .action(async (command: string[]) => (await import('../../workspace/pod.ts')).runWorkspacePod(command));
