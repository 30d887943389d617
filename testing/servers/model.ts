// A scripted model on the four APIs that the agents speak. It calls one tool, and ends when it has the result.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { originOf } from '../../net/addresses.ts';
import type { Loose } from '../clients.ts';

interface Call {
  name: string;
  namespace?: string;
  args: object;
}

interface Api {
  path: RegExp;
  tools(request: Loose): Loose[];
  result(request: Loose): unknown;
  /** The events of a reply, which is the call or else the last word. */
  reply(call?: Call): Loose[];
}

const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };

const anthropic: Api = {
  path: /\/messages(\?|$)/,
  tools: ({ tools = [] }) => tools,
  result: ({ messages }) =>
    messages.flatMap((one: Loose) => one.content).find((block: Loose) => block.type === 'tool_result')?.content,
  reply: (call) => [
    { type: 'message_start', message: { id: 'reply', type: 'message', role: 'assistant', content: [], usage } },
    {
      type: 'content_block_start',
      index: 0,
      content_block: call ? { type: 'tool_use', id: 'call', name: call.name, input: {} } : { type: 'text', text: '' },
    },
    {
      type: 'content_block_delta',
      index: 0,
      delta: call
        ? { type: 'input_json_delta', partial_json: JSON.stringify(call.args) }
        : { type: 'text_delta', text: 'Done' },
    },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ],
};

const responses: Api = {
  path: /\/responses$/,
  tools: ({ tools = [] }) =>
    tools.flatMap((group: Loose) => group.tools?.map((tool: Loose) => ({ ...tool, namespace: group.name })) ?? group),
  result: ({ input }) => input.find((item: Loose) => item.type === 'function_call_output')?.output,
  reply: (call) => [
    { type: 'response.created', response: { id: 'reply' } },
    {
      type: 'response.output_item.done',
      item: call
        ? {
            type: 'function_call',
            call_id: 'call',
            namespace: call.namespace,
            name: call.name,
            arguments: JSON.stringify(call.args),
          }
        : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done' }] },
    },
    { type: 'response.completed', response: { id: 'reply', usage } },
  ],
};

const gemini: Api = {
  path: /:streamGenerateContent/,
  tools: ({ tools = [] }) => tools.flatMap((group: Loose) => group.functionDeclarations ?? []),
  result: ({ contents }) =>
    contents.flatMap((one: Loose) => one.parts).find((part: Loose) => part.functionResponse)?.functionResponse.response,
  reply(call) {
    const parts = [call ? { functionCall: call } : { text: 'Done' }];
    return [{ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }] }];
  },
};

const chat: Api = {
  path: /\/chat\/completions$/,
  tools: ({ tools = [] }) => tools.flatMap((tool: Loose) => tool.function ?? []),
  result: ({ messages }) => messages.find((one: Loose) => one.role === 'tool')?.content,
  reply(call) {
    const asked = call && { name: call.name, arguments: JSON.stringify(call.args) };
    const said = asked
      ? { tool_calls: [{ index: 0, id: 'call', type: 'function', function: asked }] }
      : { content: 'Done' };
    const choice = { index: 0, delta: { role: 'assistant', ...said }, finish_reason: call ? 'tool_calls' : 'stop' };
    return [{ id: 'reply', object: 'chat.completion.chunk', model: 'scripted', choices: [choice] }];
  },
};

/** What the agent gave its model: the MCP server's tools, and the call's result. */
export interface Shown {
  tools: { name: string }[];
  result?: unknown;
}

/** `tool` is one of Cortex's, by the end of its name, or else one of the agent's own. */
export async function startModel(tool: string, args: object, host = '127.0.0.1') {
  const shown: Shown = { tools: [] };
  async function answer(request: IncomingMessage, response: ServerResponse) {
    const api = [anthropic, responses, gemini, chat].find(({ path }) => path.test(request.url!));
    if (!api) return void response.writeHead(404).end();
    const body = JSON.parse(await text(request));
    const offered = api.tools(body);
    const tools = offered.filter((one) => (one.namespace ?? one.name)?.includes('cortex'));
    if (tools.length > 0) shown.tools = tools;
    shown.result ??= api.result(body);
    // Some agents turn the hyphens in a name into underscores.
    const { name, namespace } =
      tools.find((one) => one.name.replaceAll('-', '_').endsWith(tool.replaceAll('-', '_'))) ??
      offered.find((one) => one.name === tool) ??
      {};
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of api.reply(name && !shown.result ? { name, namespace, args } : undefined)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  }
  const server = createServer((request, response) => void answer(request, response));
  await once(server.listen(0, host).unref(), 'listening');
  return { url: originOf(host, (server.address() as AddressInfo).port), shown };
}
