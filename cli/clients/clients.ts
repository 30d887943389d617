// Where each client keeps its servers on a user's own machine, and in what shape.
import { AGENTS, byServerUrl, http, type McpClient } from '../../workspace/agents.ts';

/** A client as it is set up on a user's own machine. */
export interface DesktopClient extends Omit<McpClient, 'entry'> {
  /** Absent where the client's config can only start programs. */
  entry?: McpClient['entry'];
  /** The entry that starts a program. */
  program(command: string[], env: Record<string, string> | undefined): Record<string, unknown>;
  /** How the config names the open folder, where the client may start programs in another. */
  projectVariable?: string;
}

const program: DesktopClient['program'] = ([command, ...args], env) => ({ command, args, env });
const having =
  (fields: object): DesktopClient['program'] =>
  (command, env) => ({ ...program(command, env), ...fields });
const plain: McpClient['entry'] = (url, headers) => ({ url, headers });
const projectVariable = '${workspaceFolder}';

/** `APPS` stands for the folder in which this system's desktop programs keep their settings. */
export const CLIENTS = {
  copilot: { ...AGENTS.copilot, program: having({ type: 'local', tools: ['*'] }) },
  antigravity: { ...AGENTS.antigravity, program },
  claude: { ...AGENTS.claude, program },
  gemini: { ...AGENTS.gemini, program },
  // Codex waits 10 s by default, which is too short for a gateway that has servers to start.
  codex: { ...AGENTS.codex, program: having({ startup_timeout_sec: 60 }) },
  vscode: { config: 'APPS/Code/User/mcp.json', servers: 'servers', entry: http, program, projectVariable },
  cursor: { config: '~/.cursor/mcp.json', servers: 'mcpServers', entry: plain, program, projectVariable },
  'claude-desktop': { config: 'APPS/Claude/claude_desktop_config.json', servers: 'mcpServers', program },
  windsurf: {
    config: '~/.codeium/windsurf/mcp_config.json',
    servers: 'mcpServers',
    entry: byServerUrl,
    program,
  },
  zed: { config: '~/.config/zed/settings.json', servers: 'context_servers', entry: plain, program },
  opencode: {
    config: '~/.config/opencode/opencode.json',
    servers: 'mcp',
    entry: (url, headers) => ({ type: 'remote', url, headers }),
    program: (command, environment) => ({ type: 'local', command, environment }),
  },
} satisfies Record<string, DesktopClient>;

export type ClientName = keyof typeof CLIENTS;
