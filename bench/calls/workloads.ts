// What is asked of a subject. Each call checks its own answer.
import type { Client } from '../rig/client.ts';
import { textOf, type TextKind } from '../rig/texts.ts';

export interface Workload {
  name: string;
  inFlight: number;
  /** `prefix` is what the subject puts before a tool's name. */
  call(client: Client, prefix: string, serial: number): Promise<void>;
}

export const MiB = 1024 * 1024;

export const sizeName = (bytes: number): string => (bytes < MiB ? `${bytes} B` : `${bytes / MiB} MiB`);
const usualInFlight = (bytes: number): number => (bytes < MiB ? 32 : bytes === MiB ? 4 : 1);

function expect(actual: unknown, expected: unknown): void {
  if (actual !== expected) throw new Error(`a wrong answer: ${String(actual).slice(0, 200)}`);
}

const callTool = async (client: Client, name: string, args: object): Promise<string | undefined> =>
  (await client.request('tools/call', { name, arguments: args })).content?.[0]?.text;

export function small(inFlight: number): Workload {
  const filler = textOf('prose', 89);
  return {
    name: `small call, ${inFlight} in flight`,
    inFlight,
    async call(client, prefix, serial) {
      const text = `${serial} ${filler}`;
      expect(await callTool(client, `${prefix}echo`, { text }), text);
    },
  };
}

export type Fetch = (client: Client, prefix: string, args: { kind: TextKind; bytes: string }) => Promise<unknown>;

/** The ways to ask for a text. */
export const FETCH = {
  tool: (client, prefix, args) => callTool(client, `${prefix}text`, args),
  searched: (client, prefix, args) => callTool(client, 'cortex_call_tool', { name: `${prefix}text`, arguments: args }),
  prompt: async (client, prefix, args) =>
    (await client.request('prompts/get', { name: `${prefix}text`, arguments: args })).messages?.[0]?.content.text,
  resource: async (client, prefix, { kind, bytes }) =>
    (await client.request('resources/read', { uri: `${prefix.replace('_', '+')}text:${kind}:${bytes}` })).contents?.[0]
      ?.text,
} satisfies Record<string, Fetch>;

export function result(kind: TextKind, bytes = MiB, fetch: Fetch = FETCH.tool): Workload {
  const expected = textOf(kind, bytes);
  return {
    name: `${sizeName(bytes)} result, ${kind}`,
    inFlight: usualInFlight(bytes),
    call: async (client, prefix) => expect(await fetch(client, prefix, { kind, bytes: String(bytes) }), expected),
  };
}

export function argument(kind: TextKind, bytes = MiB): Workload {
  const text = textOf(kind, bytes);
  return {
    name: `${sizeName(bytes)} argument, ${kind}`,
    inFlight: usualInFlight(bytes),
    call: async (client, prefix) => expect(await callTool(client, `${prefix}length`, { text }), String(text.length)),
  };
}

export const toolList = (count: number): Workload => ({
  name: `\`tools/list\` of ${count.toLocaleString('en')} tools`,
  inFlight: 4,
  call: async (client) => expect((await client.request('tools/list', {})).tools?.length, count),
});

/** By words alone, since the gateway of this load is given no model. */
export const toolSearch = (count: number): Workload => ({
  name: `search among ${count.toLocaleString('en')} tools`,
  inFlight: 4,
  async call(client, prefix) {
    const query = `${prefix} echo of the lazy dog`;
    const found = await client.request('tools/call', { name: 'cortex_search_tools', arguments: { query } });
    expect(found.structuredContent?.tools[0]?.name, `${prefix}echo`);
  },
});
