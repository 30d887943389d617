// The servers, and the script that each is put through.
import { execSync } from 'node:child_process';
import { GRAFANA, PAGE } from './mocks.ts';
import { here, installed, PROJECT, PYTHON } from './places.ts';
import { asTask, call, complete, list, mayFail, prompt, read, type Step } from './script.ts';

export interface Server {
  name: string;
  command: string[];
  env?: Record<string, string>;
  /** The command then takes a port as its last argument, and Cortex gets a `url`. */
  http?: boolean;
  /** The first step lists the tools. */
  steps: Step[];
  /** Steps that only a direct run takes first, and that are not compared. */
  warmUp?: Step[];
  /** The tools that it lists only for a client with some capability. */
  needCapability?: RegExp;
  /** A line that it logs outside any call. */
  strayLog?: RegExp;
  /** A call for the agents to make, and a part of what their model must get back. */
  agents?: { tool: string; args: object; gives: string };
}

const LISTS = ['tools', 'prompts', 'resources', 'resources/templates'].map(list);
const SDK_STEPS = [
  ...LISTS,
  call('add', { a: 2, b: 40 }),
  call('work'),
  call('show'),
  call('ask'),
  call('sample'),
  call('roots'),
  // The modern revision has no way to ask in the middle of a call.
  mayFail(call('ask_midway')),
  mayFail(call('fail')),
  mayFail(call('add', { a: 'two' })),
  read('notes://first'),
  read('notes://topic/tea%20pots'),
  mayFail(read('notes://missing')),
  prompt('greet', { name: 'Ada' }),
  complete('greet', 'name', 'A'),
];

const onSdk = (name: string, command: string[], agents?: Server['agents']): Server[] => [
  { name, command, steps: SDK_STEPS, agents },
  { name: `${name}-http`, command, steps: SDK_STEPS, http: true },
];
const uvx = (...args: string[]) => [
  installed('uv/bin/uvx'),
  '--offline',
  `--cache-dir=${installed('uv-cache')}`,
  `--python=${PYTHON}`,
  `--constraints=${here('python/uvx.txt')}`,
  ...args,
];
const chromium = execSync('command -v chromium', { encoding: 'utf8' }).trim();

export const SERVERS: Server[] = [
  ...onSdk('python', [PYTHON, here('python/sdk_server.py')], { tool: 'add', args: { a: 2, b: 4040 }, gives: '4042' }),
  ...onSdk('fastmcp', [PYTHON, here('python/fastmcp_server.py')]),
  ...onSdk('gosdk', [installed('bin/gosdk')]),
  ...onSdk('mcpgo', [installed('bin/mcpgo')]),
  {
    name: 'git',
    command: uvx('mcp-server-git'),
    steps: [
      list('tools'),
      // These two need Git 2.42 or later.
      mayFail(call('git_log', { repo_path: PROJECT })),
      mayFail(call('git_create_branch', { repo_path: PROJECT, branch_name: 'topic' })),
      call('git_branch', { repo_path: PROJECT, branch_type: 'local' }),
      call('git_status', { repo_path: PROJECT }),
      { ...call('git_status', { repo_path: '.' }), needs: 'session' },
      mayFail(call('git_show', { repo_path: PROJECT, revision: 'missing' })),
    ],
  },
  {
    name: 'time',
    command: uvx('mcp-server-time'),
    steps: [
      list('tools'),
      call('convert_time', { source_timezone: 'UTC', time: '12:00', target_timezone: 'Asia/Tokyo' }),
      mayFail(call('get_current_time', { timezone: 'Nowhere' })),
    ],
  },
  {
    name: 'grafana',
    command: uvx('mcp-grafana'),
    env: { GRAFANA_URL: GRAFANA, GRAFANA_SERVICE_ACCOUNT_TOKEN: 'mock' },
    steps: [
      list('tools'),
      list('resources'),
      call('search_dashboards', { query: 'Shop' }),
      call('get_dashboard_summary', { uid: 'shop' }),
      call('list_datasources'),
      mayFail(call('get_dashboard_by_uid', { uid: 'missing' })),
    ],
  },
  {
    name: 'filesystem',
    // It is given no folder, so it serves the client's roots.
    command: [here('node_modules/.bin/mcp-server-filesystem')],
    // It takes up the roots some time after the handshake, and a quick client gets there first.
    warmUp: Array.from({ length: 50 }, () => call('list_allowed_directories')),
    steps: [
      list('tools'),
      call('list_allowed_directories'),
      call('write_file', { path: `${PROJECT}/new.txt`, content: 'New' }),
      call('read_text_file', { path: `${PROJECT}/note.txt` }),
      call('list_directory', { path: PROJECT }),
      mayFail(call('read_text_file', { path: `${PROJECT}/missing.txt` })),
    ],
    agents: { tool: 'list_allowed_directories', args: {}, gives: 'Allowed directories' },
  },
  {
    name: 'everything',
    command: [here('../node_modules/.bin/mcp-server-everything')],
    steps: [
      ...LISTS,
      call('echo', { message: 'Grüße 🌍' }),
      call('get-tiny-image'),
      call('get-annotated-message', { messageType: 'error' }),
      call('get-structured-content', { location: 'Chicago' }),
      call('get-resource-links', { count: 2 }),
      call('get-resource-reference'),
      call('trigger-long-running-operation', { duration: 0.2, steps: 2 }),
      call('trigger-elicitation-request'),
      call('trigger-sampling-request', { prompt: 'Say a word.' }),
      call('get-roots-list'),
      asTask(call('simulate-research-query', { topic: 'tea' })),
      read('demo://resource/static/document/features.md'),
      prompt('args-prompt', { city: 'Oslo' }),
      prompt('resource-prompt', { resourceType: 'Text', resourceId: '1' }),
      complete('completable-prompt', 'department', 'E'),
      list('tools'),
    ],
    strayLog: /Roots updated/,
    needCapability: /(roots.list|elicitation|elicitation.request|sampling.request)(.async)?$/,
    agents: { tool: 'get-sum', args: { a: 2, b: 4040 }, gives: '4042' },
  },
  {
    name: 'playwright',
    command: [here('../node_modules/.bin/playwright-mcp'), '--headless', '--isolated', '--no-sandbox'],
    env: { PLAYWRIGHT_MCP_EXECUTABLE_PATH: chromium },
    steps: [
      list('tools'),
      call('browser_navigate', { url: PAGE }),
      call('browser_click', { target: 'button' }),
      call('browser_snapshot'),
      call('browser_take_screenshot', { filename: 'shop.png' }),
      call('browser_close'),
    ],
  },
  {
    name: 'monitor',
    command: [here('node_modules/.bin/mcp-system-monitor-server'), '--stdio'],
    steps: [
      list('tools'),
      list('resources'),
      read('ui://system-monitor/mcp-app.html'),
      call('get-system-info'),
      { ...call('poll-system-stats'), fromApp: true },
    ],
  },
];
