// The files of a developer who uses Claude Code, Cursor, Gemini CLI and Codex, in two projects.
import { fixtureCommand } from './cortex.ts';

export const KEYS = { notes: 'planted-notes-key', tracker: 'planted-tracker-key', shell: 'planted-shell-value' };

const [command, ...args] = fixtureCommand('legacy');
const notes = { command, args, env: { NOTES_API_KEY: KEYS.notes, LOG_LEVEL: 'debug' } };
const ofProject = {
  allowedTools: [],
  mcpServers: { files: { type: 'stdio', command, args: ['.', ...args.slice(1)], env: {} } },
};
const entry = `import ${JSON.stringify(args[0])};`;

export const CONFIGS = {
  '.claude.json': { numStartups: 7, mcpServers: { notes }, projects: { '~/blog': ofProject, '~/shop': ofProject } },
  '.claude/settings.json': { permissions: { deny: ['Bash(rm:*)', 'mcp__notes__exit'] } },
  '.cursor/mcp.json': `\uFEFF{\r
  // mine\r
  "mcpServers": {\r
    "search": { "url": "https://search.example.com/mcp", "headers": { "Authorization": "Bearer \${env:SEARCH_TOKEN}" } },\r
    "old": { "command": "npx", "args": ["-y", "old-server"], "disabled": true },\r
  },\r
}\r\n`,
  '.gemini/settings.json': {
    security: { auth: { selectedType: 'gemini-api-key' } },
    privacy: { usageStatisticsEnabled: false },
    mcpServers: {
      notes: { ...notes, excludeTools: ['exit'] },
      docs: { command, args, env: { REGION: '${DOCS_REGION:-eu}' } },
    },
  },
  '.codex/config.toml': `# my model
model = "a"

[mcp_servers.tracker]
command = ${JSON.stringify(command)}
args = ${JSON.stringify(args)}
env_vars = ["FROM_SHELL"]

[mcp_servers.tracker.env]
TRACKER_TOKEN = "${KEYS.tracker}"
`,
  'blog/index.js': entry,
  'shop/index.js': entry,
};
