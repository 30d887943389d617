// Plays a script with a TypeScript SDK's client: `node client.ts v1|legacy|auto JOB`.
import * as v2 from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { takeResult } from '@modelcontextprotocol/sdk/experimental/tasks/index.js';
import * as v1 from '@modelcontextprotocol/sdk/types.js';
import type { Loose } from '../testing/clients.ts';
import { isModern, type Job, type Outcome, type Step, type Transcript } from './script.ts';

const METHODS: Record<string, string> = {
  'tools/list': 'listTools',
  'prompts/list': 'listPrompts',
  'resources/list': 'listResources',
  'resources/templates/list': 'listResourceTemplates',
  'tools/call': 'callTool',
  'prompts/get': 'getPrompt',
  'resources/read': 'readResource',
  'completion/complete': 'complete',
};
const QUESTIONS = {
  'elicitation/create': v1.ElicitRequestSchema,
  'sampling/createMessage': v1.CreateMessageRequestSchema,
  'roots/list': v1.ListRootsRequestSchema,
};

const mode = process.argv[2] as 'v1' | 'legacy' | 'auto';
const { target, extensions, answers, steps }: Job = JSON.parse(process.argv[3]!);
const info = { name: 'interop', version: '1' };
const capabilities: Loose = { elicitation: { form: {} }, sampling: {}, roots: { listChanged: true }, extensions };
const client: Loose =
  mode === 'v1'
    ? new ClientV1(info, { capabilities })
    : new v2.Client(info, { capabilities, versionNegotiation: { mode } });

const heard: Transcript['heard'] = [];
for (const [method, schema] of Object.entries(QUESTIONS)) {
  client.setRequestHandler(mode === 'v1' ? schema : method, ({ params }: Loose) => {
    heard.push({ method, params });
    return answers[method];
  });
}
// The SDK's own handler drops progress that arrives in one chunk with the result.
client.removeNotificationHandler('notifications/progress');
client.fallbackNotificationHandler = async ({ method, params }: Loose) => void heard.push({ method, params });

const [Http, Stdio] = mode === 'v1' ? [HttpV1, StdioV1] : [v2.StreamableHTTPClientTransport, StdioV2];
await client.connect(
  'url' in target
    ? new Http(new URL(target.url))
    : new Stdio({ command: target.command[0]!, args: target.command.slice(1), env: target.env }),
);
// Version 1 does not tell the revision, and has only legacy ones.
const revision: string = client.getNegotiatedProtocolVersion?.() ?? v1.LATEST_PROTOCOL_VERSION;
if (!isModern(revision) && client.getServerCapabilities().logging) await client.setLoggingLevel('info');

async function outcomeOf({ method, params: { task, ...params } }: Step): Promise<Outcome> {
  if (isModern(revision)) params._meta = { ...(params._meta as object), 'io.modelcontextprotocol/logLevel': 'info' };
  try {
    if (!task) return { result: await client[METHODS[method]!](params) };
    return { result: await takeResult(client.experimental.tasks.callToolStream(params, undefined, { task })) };
  } catch (error) {
    const { code, message, data } = error as Loose;
    return { error: { code, message, data } };
  }
}

const outcomes = [];
for (const step of steps) outcomes.push(await outcomeOf(step));
const transcript: Transcript = {
  revision,
  capabilities: client.getServerCapabilities(),
  instructions: client.getInstructions() ?? '',
  outcomes,
  heard,
};
console.log(JSON.stringify(transcript));
await client.close();
