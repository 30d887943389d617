// For a workspace with more tools than its model can take: one tool that finds them, and one that calls them.
import MiniSearch from 'minisearch';
import { isObject, numberOf, type JsonObject } from '../../../json/exact.ts';
import { RawObject } from '../../../json/raw.ts';
import { objectAt, type Call } from '../../../mcp/protocol/call.ts';
import { toolError } from '../../pipeline/chain.ts';
import { Unknown } from '../../pipeline/filters/resolve.ts';

const [SEARCH, CALL] = ['cortex_search_tools', 'cortex_call_tool'];
const RESULTS = { usual: 5, most: 25 };
const MAX_QUERY_LENGTH = 500;

export const SEARCH_TOOLS = RawObject.of({
  tools: [
    {
      name: SEARCH,
      description: `Find the tools that fit a task. Returns their names, descriptions and input schemas, best first. Run one with ${CALL}.`,
      inputSchema: {
        type: 'object',
        properties: {
          query: { type: 'string', description: 'Words for what you want to do, such as "list pull requests".' },
          limit: { type: 'integer', minimum: 1, maximum: RESULTS.most, default: RESULTS.usual },
        },
        required: ['query'],
      },
      annotations: { readOnlyHint: true, openWorldHint: false },
    },
    {
      name: CALL,
      description: `Run a tool that ${SEARCH} has found.`,
      inputSchema: {
        type: 'object',
        properties: {
          name: { type: 'string', description: 'The name of the tool, exactly as the search gave it.' },
          arguments: { type: 'object', description: 'Its arguments, as its input schema describes them.' },
        },
        required: ['name'],
      },
    },
  ],
});

const indexes = new WeakMap<RawObject, { index: MiniSearch; tools: Map<unknown, JsonObject> }>();

function search(list: RawObject, query: string, limit: number): JsonObject[] {
  let known = indexes.get(list);
  if (!known) {
    const tools = list.get('tools') as JsonObject[];
    const tokenize = (text: string): string[] => text.split(/[^\p{L}\p{N}]+|(?<=\p{Ll})(?=\p{Lu})/u);
    const index = new MiniSearch({ idField: 'name', fields: ['name', 'title', 'description'], tokenize });
    index.addAll(tools);
    indexes.set(list, (known = { index, tools: new Map(tools.map((tool) => [tool.name, tool])) }));
  }
  const { index, tools } = known;
  const found = index.search(query, { boost: { name: 3, title: 2 }, prefix: (term) => term.length > 2, fuzzy: 0.15 });
  return found
    .slice(0, limit)
    .map(({ id }) => tools.get(id))
    .filter(isObject);
}

export interface Searchable {
  /** The tools that the workspace was granted. */
  list(): RawObject;
  call(call: Call): Promise<RawObject>;
}

export async function callWithSearch(granted: Searchable, call: Call): Promise<RawObject> {
  const { query, limit, name, arguments: inner = {} } = objectAt(call.params, 'arguments') ?? {};
  if (call.params.name === SEARCH) {
    if (typeof query !== 'string' || query.length > MAX_QUERY_LENGTH) {
      return toolError(`"query" must be text of at most ${MAX_QUERY_LENGTH} characters.`);
    }
    const tools = search(granted.list(), query, Math.min(Math.max(numberOf(limit) ?? RESULTS.usual, 1), RESULTS.most));
    return RawObject.of({ content: [{ type: 'text', text: JSON.stringify({ tools }) }], structuredContent: { tools } });
  }
  if (call.params.name !== CALL) return granted.call(call);
  if (typeof name !== 'string' || !isObject(inner)) return toolError('"name" must be text, and "arguments" an object.');
  return granted.call({ ...call, params: { ...call.params, name, arguments: inner } }).catch((error: unknown) => {
    if (error instanceof Unknown) return toolError(`${error.message}. Use ${SEARCH} to find its name.`);
    throw error;
  });
}
