// Declares `cortex adapter` and `cortex inject`.
import { Command, Option } from 'commander';
import { LIMITS } from '../../mcp/protocol/limits.ts';
import type { AdapterArguments } from '../adapter.ts';
import { collect, hostOption, originsOption, portOption, wholeNumber } from '../options.ts';

export const adapter = new Command('adapter')
  .description('serve any stdio MCP server over HTTP')
  .argument('<command...>', 'the server to run, after --')
  .addOption(hostOption())
  .addOption(portOption(8080))
  .addOption(originsOption())
  .option('--token-sha256 <hex>', 'hash of the token that callers must show (default: that of CORTEX_TOKEN)')
  .addOption(
    new Option('--isolation <kind>', 'one process for all, or one for each X-Cortex-Workspace')
      .choices(['shared', 'workspace'])
      .default('workspace'),
  )
  .option('--max-processes <count>', 'most processes at once, the warm one included', wholeNumber(1, 1000), 8)
  .option(
    '--idle-timeout <ms>',
    "end a workspace's process after this long",
    wholeNumber(1, 2 ** 31 - 1),
    LIMITS.idleSessionMs,
  )
  .option('--homes <folder>', "where to keep each workspace's home (default: in your state folder)")
  .option('--home-link <path>', 'a path below the real home that every home links to; repeatable', collect)
  .option('--keep-home', 'give every workspace the real home')
  .option(
    '--secret-path <path>',
    "a file or folder whose contents are masked in the server's output; repeatable",
    collect,
  )
  .addHelpText('after', '\nExample:\n  cortex adapter --port 8080 -- npx -y @modelcontextprotocol/server-everything')
  .action(async (command: string[], options: AdapterArguments) => {
    const { runAdapter } = await import('../adapter.ts');
    await runAdapter(command, options);
  });

export const inject = new Command('inject')
  .description('copy the adapter and its Node into a folder, as the init container of a stdio server does')
  .argument('<directory>')
  .action(async (directory: string) => {
    const injection = await import('../../adapter/inject.ts');
    await injection.inject(import.meta.dirname, directory);
  });
