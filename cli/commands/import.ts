// Declares `cortex import`.
import { Command } from 'commander';

const EXAMPLES = `
Examples:
  cortex import .vscode/mcp.json > servers.yaml
  cortex import ~/.cursor/mcp.json | cortex dev -f -

What is changed or left out is listed on standard error. It exits with 1 if a server could not be imported.`;

export const importConfig = new Command('import')
  .description('print the mcp.json of Claude, VS Code, Cursor, Copilot or Antigravity as McpServers')
  .argument('<file>', 'the config file, or - for standard input')
  .option('--secret <name>', 'the Secret that values of env and headers are read from', 'cortex-keys')
  .addHelpText('after', EXAMPLES)
  .action(async (file: string, options: { secret: string }) => {
    const { runImport } = await import('../import/run.ts');
    await runImport(file, options);
  });
