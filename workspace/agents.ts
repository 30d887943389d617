// Where each MCP client keeps its servers, and in what shape.
import type { AgentName } from '../crds/workspace-pod.ts';
import { FOLDERS } from './bundle.ts';

export interface Endpoint {
  url: string;
  token: string;
}

export interface McpClient {
  /** The path of the client's config file, whose extension gives the format. */
  config: string;
  /** The key under which servers are listed by name. */
  servers: string;
  /** The token is written out, since not every client expands variables and a variable cannot be rotated. */
  entry(url: string, headers: Record<string, string>): Record<string, unknown>;
}

export interface Agent extends McpClient {
  skills: string;
  /** The command that signs in with no local browser. For some agents that is simply their first start. */
  login: string[];
  /** The hosts of its model and its login, which join `egress.hosts`. Those for telemetry and updates are left out. */
  hosts: string[];
  /** What the agent needs to work in a pod. It is never set on a laptop, nor over a value of the user's own. */
  podDefault?: { file: string; path: string[]; value: string };
}

/** The name under which clients know the gateway. */
export const SERVER_NAME = 'cortex';

/** The skills folder of a workspace that has an image and no `agent`. */
export const DEFAULT_SKILLS = '~/.agents/skills';

export const http: McpClient['entry'] = (url, headers) => ({ type: 'http', url, headers });
export const byServerUrl: McpClient['entry'] = (serverUrl, headers) => ({ serverUrl, headers });

const GOOGLE_ACCOUNT = [
  'cloudcode-pa.googleapis.com',
  'oauth2.googleapis.com',
  'accounts.google.com',
  'www.googleapis.com',
];

export const AGENTS: Record<AgentName, Agent> = {
  copilot: {
    config: '~/.copilot/mcp-config.json',
    servers: 'mcpServers',
    entry: http,
    skills: '~/.copilot/skills',
    login: ['copilot', 'login', '--device-code'],
    hosts: ['*.githubcopilot.com', 'copilot-proxy.githubusercontent.com', 'github.com', 'api.github.com'],
  },
  antigravity: {
    config: '~/.gemini/config/mcp_config.json',
    servers: 'mcpServers',
    entry: byServerUrl,
    skills: '~/.gemini/config/skills',
    login: ['agy'],
    hosts: ['daily-cloudcode-pa.googleapis.com', ...GOOGLE_ACCOUNT],
  },
  claude: {
    config: '~/.claude.json',
    servers: 'mcpServers',
    entry: http,
    skills: '~/.claude/skills',
    login: ['claude', 'auth', 'login'],
    hosts: ['api.anthropic.com', 'claude.ai', 'claude.com', 'platform.claude.com'],
  },
  gemini: {
    config: '~/.gemini/settings.json',
    servers: 'mcpServers',
    entry: http,
    skills: '~/.gemini/skills',
    login: ['env', 'NO_BROWSER=true', 'gemini'],
    hosts: ['generativelanguage.googleapis.com', ...GOOGLE_ACCOUNT],
    // Gemini disables every MCP server in a folder that it does not trust.
    podDefault: { file: '~/.gemini/trustedFolders.json', path: [FOLDERS.checkout], value: 'TRUST_FOLDER' },
  },
  codex: {
    config: '~/.codex/config.toml',
    servers: 'mcp_servers',
    entry: (url, headers) => ({ url, http_headers: headers }),
    skills: '~/.codex/skills',
    login: ['codex', 'login', '--device-auth'],
    hosts: ['api.openai.com', 'chatgpt.com', 'auth.openai.com'],
    // The pod is the sandbox. Codex's own needs a user namespace, which the pod's seccomp profile refuses.
    podDefault: { file: '~/.codex/config.toml', path: ['sandbox_mode'], value: 'danger-full-access' },
  },
};
