// The agents, each told of one MCP server named `cortex` and of a scripted model.
import { join } from 'node:path';
import { startModel, type Shown } from '../testing/servers/model.ts';
import { withSharedTools } from './documented.ts';
import { here, HOME, PROJECT, write } from './places.ts';
import { run, type Player } from './play.ts';
import type { Target } from './script.ts';

const PROMPT = 'Call the tool.';
const PLATFORM = `${process.platform}-${process.arch}`;

const entry = (target: Target) =>
  'url' in target
    ? { type: 'http', url: target.url }
    : { command: target.command[0], args: target.command.slice(1), env: target.env };

/** `prefix` is what the agent puts before a tool's name. */
function agent(name: string, prefix: string, ask: (target: Target, model: string) => Promise<string>): Player<Shown> {
  return {
    name,
    takes: (server) => server.agents !== undefined,

    async play(server, target) {
      const { tool, args, gives } = server.agents!;
      const { url, shown } = await startModel(tool, args);
      const output = await ask(target, url);
      if (JSON.stringify(shown.result)?.includes(gives)) return shown;
      throw new Error(`The model got ${shown.tools.length} tools and ${JSON.stringify(shown.result)}\n${output}`);
    },

    expected(direct, through, server, route) {
      const ours = route === '/mcp' ? `${server.name}_` : '';
      const tools = direct.tools.map((tool) => ({ ...tool, name: prefix + ours + tool.name.slice(prefix.length) }));
      return { ...direct, tools: withSharedTools(tools, through.tools, server) };
    },

    parts: ({ tools, result }) => ({ ...Object.fromEntries(tools.map((tool) => [tool.name, tool])), result }),
  };
}

export const AGENTS = [
  agent('claude', 'mcp__cortex__', (target, model) => {
    const config = JSON.stringify({ mcpServers: { cortex: entry(target) } });
    const claude = here(`node_modules/@anthropic-ai/claude-code-${PLATFORM}/claude`);
    return run([claude, '-p', PROMPT, '--allowedTools', 'mcp__cortex', '--mcp-config', config], {
      ANTHROPIC_BASE_URL: model,
      ANTHROPIC_API_KEY: 'scripted',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      ENABLE_TOOL_SEARCH: 'false',
    });
  }),

  agent('codex', '', (target, model) => {
    const { type: _type, env: _env, ...server } = entry(target);
    write(
      join(HOME, '.codex/config.toml'),
      [
        'model = "scripted"',
        'model_provider = "scripted"',
        `model_providers.scripted = { name = "Scripted", base_url = "${model}/v1", wire_api = "responses" }`,
        '[mcp_servers.cortex]',
        'required = true',
        ...Object.entries(server).map(([key, value]) => `${key} = ${JSON.stringify(value)}`),
      ].join('\n'),
    );
    return run([here('node_modules/.bin/codex'), 'exec', PROMPT]);
  }),

  agent('gemini', 'mcp_cortex_', (target, model) => {
    write(join(HOME, '.gemini/trustedFolders.json'), { [PROJECT]: 'TRUST_FOLDER' });
    write(join(HOME, '.gemini/settings.json'), {
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
      mcpServers: { cortex: entry(target) },
    });
    return run([here('../node_modules/.bin/gemini'), '-m', 'gemini-2.5-flash', '--yolo', '-p', PROMPT], {
      GEMINI_API_KEY: 'scripted',
      GOOGLE_GEMINI_BASE_URL: model,
    });
  }),

  agent('copilot', 'cortex-', (target, model) => {
    write(join(HOME, '.copilot/mcp-config.json'), { mcpServers: { cortex: { ...entry(target), tools: ['*'] } } });
    return run([here('node_modules/.bin/copilot'), '-p', PROMPT, '--allow-tool', 'cortex'], {
      COPILOT_OFFLINE: 'true',
      COPILOT_PROVIDER_BASE_URL: `${model}/v1`,
      COPILOT_PROVIDER_API_KEY: 'scripted',
      COPILOT_MODEL: 'scripted',
    });
  }),

  agent('opencode', 'cortex_', (target, model) => {
    const scripted = { npm: '@ai-sdk/openai-compatible', options: { baseURL: `${model}/v1` }, models: { model: {} } };
    const cortex =
      'url' in target
        ? { type: 'remote', ...target }
        : { type: 'local', command: target.command, environment: target.env };
    return run([here(`node_modules/opencode-${PLATFORM}/bin/opencode`), 'run', '-m', 'scripted/model', PROMPT], {
      OPENCODE_CONFIG_CONTENT: JSON.stringify({ provider: { scripted }, mcp: { cortex } }),
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    });
  }),
];
