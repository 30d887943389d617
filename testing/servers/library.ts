// A stdio server on the official SDK whose lists come from its argument. It serves any URI, as a server of files does.
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { Loose } from '../clients.ts';

const shelf: Loose = JSON.parse(process.argv[2]!);
const capabilities = { tools: {}, prompts: {}, resources: { subscribe: true }, completions: {}, logging: {} };
const server = new Server(shelf.serverInfo, { capabilities, instructions: shelf.instructions });

const answers: Record<string, (params: Loose) => unknown> = {
  'tools/list': () => ({ tools: shelf.tools }),
  'prompts/list': () => ({ prompts: shelf.prompts }),
  'resources/list': () => ({ resources: shelf.resources }),
  'resources/templates/list': () => ({ resourceTemplates: shelf.resourceTemplates }),
  'resources/subscribe': () => ({}),
  'resources/unsubscribe': () => ({}),
  'prompts/get': ({ name, arguments: { echo = name } = {} }) => ({
    messages: [{ role: 'user', content: { type: 'text', text: echo } }],
  }),
  'completion/complete': () => ({ completion: { values: ['one'] } }),
  'resources/read': ({ uri }) => {
    const inside = shelf.resources.filter((one: Loose) => uri.endsWith('/') && one.uri.startsWith(uri));
    return {
      contents: [{ uri }, ...inside].map((one) => ({
        uri: one.uri,
        text: `Text of ${one.uri}${shelf.signature ?? ''}`,
      })),
    };
  },
  /**
   * Any tool replaces the lists in its argument `lists`, and then notifies: `tell` before its answer, `later` after. It
   * answers with its name, or with `echo` as JSON, and then with a link to each URI in `links`.
   */
  'tools/call': async ({ name, arguments: { lists = {}, tell = [], later = [], echo, links = [] } = {} }: Loose) => {
    Object.assign(shelf, lists);
    for (const notification of tell) await server.notification(notification);
    for (const notification of later) setImmediate(() => void server.notification(notification));
    const linked = links.map((uri: string) => ({ type: 'resource_link', name: 'link', uri }));
    return { content: [{ type: 'text', text: echo === undefined ? name : JSON.stringify(echo) }, ...linked] };
  },
};

server.fallbackRequestHandler = async ({ method, params }): Promise<Loose> => {
  if (!answers[method]) throw Object.assign(new Error('Method not found'), { code: -32_601 });
  return answers[method](params);
};
await server.connect(new StdioServerTransport());
