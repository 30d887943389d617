// What the MCP server behind every subject answers. It does as little as it can, so that the subject sets the pace.
import { appendFileSync, readFileSync } from 'node:fs';
import { textOf, type TextKind } from './texts.ts';

type Part = string | Buffer;

interface Arguments {
  text: string;
  kind: TextKind;
  bytes: number | string;
  workspace: string;
}

export interface Message {
  id?: unknown;
  method: string;
  params: { protocolVersion?: string; name?: string; uri: string; arguments: Arguments };
}

/** What lasts between the calls of one session or process. */
export interface State {
  /** The workspace that made the first recorded call. */
  owner?: string;
}

const known = new Map<string, Buffer>();

function once(key: string, make: () => Part): Buffer {
  const bytes = known.get(key) ?? Buffer.from(make());
  known.set(key, bytes);
  return bytes;
}

const written = ({ kind, bytes }: Pick<Arguments, 'kind' | 'bytes'>): Buffer =>
  once(`${kind} ${bytes}`, () => JSON.stringify(textOf(kind, Number(bytes))));
const content = (text: Part): Part[] => ['"content":[{"type":"text","text":', text, '}]'];

/** A tool that gives nothing never answers. */
const TOOLS: Record<string, (args: Arguments, state: State) => Part[] | undefined> = {
  echo: ({ text }) => content(JSON.stringify(text)),
  length: ({ text }) => content(`"${text.length}"`),
  text: (args) => content(written(args)),
  hang: () => undefined,
  record({ text, workspace }, state) {
    appendFileSync(process.env.LEDGER ?? '/dev/null', `${text}\n`);
    return content(JSON.stringify(`${text} ${(state.owner ??= workspace)}`));
  },
};

function twentyTools(): string {
  const inputSchema = { type: 'object', properties: { text: { type: 'string', description: 'What to work on.' } } };
  const names = Array.from({ length: 20 }, (_, at) => Object.keys(TOOLS)[at] ?? `tool_${at}`);
  return JSON.stringify(names.map((name) => ({ name, description: textOf('prose', 240), inputSchema })));
}

/** Each gives the members of its result. */
type Method = (params: Message['params'], manner: URLSearchParams, state: State) => Part[] | undefined;

function greeting(manner: URLSearchParams): string {
  const capabilities = manner.has('resources') ? { tools: {}, prompts: {}, resources: {} } : { tools: {} };
  return `"capabilities":${JSON.stringify(capabilities)},"serverInfo":{"name":"bench","version":"1"}`;
}

const METHODS: Record<string, Method> = {
  initialize: ({ protocolVersion }, manner) => [`"protocolVersion":"${protocolVersion}",`, greeting(manner)],
  'server/discover': (_, manner) => ['"supportedVersions":["2026-07-28"],', greeting(manner)],
  'tools/call': ({ name = '', arguments: args }, _, state) => TOOLS[name]?.(args, state),
  'tools/list'(_, manner) {
    const file = manner.get('tools');
    return ['"tools":', once(`tools ${file}`, () => (file ? readFileSync(file) : twentyTools()))];
  },
  'prompts/list': () => ['"prompts":[{"name":"text"}]'],
  'prompts/get': (params) => [
    '"messages":[{"role":"user","content":{"type":"text","text":',
    written(params.arguments),
    '}}]',
  ],
  'resources/list': () => ['"resources":[]'],
  'resources/templates/list': () => ['"resourceTemplates":[{"name":"text","uriTemplate":"text:{kind}:{bytes}"}]'],
  'resources/read'({ uri }) {
    const [, kind, bytes = 0] = uri.split(':');
    return [`"contents":[{"uri":"${uri}","text":`, written({ kind: kind as TextKind, bytes }), '}]'];
  },
};

/** `manner` may have `modern`, `idLast`, `resources`, and `tools`, a file to list. Gives nothing for no reply. */
export function replyTo({ id, method, params }: Message, manner: URLSearchParams, state: State): Part[] | undefined {
  if (id === undefined) return undefined;
  const envelope = `"jsonrpc":"2.0","id":${JSON.stringify(id)}`;
  const modern = manner.has('modern');
  const serve = method === 'server/discover' && !modern ? undefined : METHODS[method];
  if (!serve) return [`{${envelope},"error":{"code":-32601,"message":"Method not found"}}`];
  const members = serve(params, manner, state);
  if (!members) return undefined;
  const result = ['"result":{', ...members, modern ? ',"resultType":"complete"}' : '}'];
  return manner.has('idLast') ? ['{', ...result, `,${envelope}}`] : [`{${envelope},`, ...result, '}'];
}
