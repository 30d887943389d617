// For a workspace with more tools than its model can take: one tool that finds them, and one that calls them.
import MiniSearch from 'minisearch';
import { isObject, numberOf, type JsonObject } from '../../../json/exact.ts';
import { RawObject } from '../../../json/raw.ts';
import { Catalogue } from '../../../mcp/client/catalogue/catalogue.ts';
import { Listing } from '../../../mcp/client/catalogue/listing.ts';
import { CORTEX_INFO, objectAt } from '../../../mcp/protocol/call.ts';
import { quoted } from '../../../mcp/protocol/errors.ts';
import { MODERN_VERSION } from '../../../mcp/protocol/versions.ts';
import { isVisibleTo } from '../../catalogue/apps.ts';
import type { GrantedCatalogue } from '../../catalogue/granted.ts';
import { appToolsNamed } from '../../catalogue/unprefixed.ts';
import { actingWorkspace } from '../../pipeline/acting.ts';
import { toolError, type CallContext } from '../../pipeline/context.ts';
import { NotFound } from '../../pipeline/subject.ts';
import type { Backend } from '../backend.ts';

const [SEARCH, CALL] = ['cortex_search_tools', 'cortex_call_tool'];
const RESULTS = { usual: 5, most: 25 };
const MAX_QUERY_LENGTH = 500;

const TOOLS = [
  {
    name: 'search_tools',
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
    name: 'call_tool',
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
];

const indexes = new WeakMap<RawObject, { index: MiniSearch; tools: Map<unknown, JsonObject> }>();

function search(list: RawObject, query: string, limit: number): JsonObject[] {
  const { index, tools } = indexes.getOrInsertComputed(list, () => {
    const tools = (list.get('tools') as JsonObject[]).filter((tool) => isVisibleTo('model', tool));
    const tokenize = (text: string): string[] => text.split(/[^\p{L}\p{N}]+|(?<=\p{Ll})(?=\p{Lu})/u);
    const index = new MiniSearch({ idField: 'name', fields: ['name', 'title', 'description'], tokenize });
    index.addAll(tools);
    return { index, tools: new Map(tools.map((tool) => [tool.name, tool])) };
  });
  const found = index.search(query, { boost: { name: 3, title: 2 }, prefix: (term) => term.length > 2, fuzzy: 0.15 });
  return found.slice(0, limit).flatMap<JsonObject>(({ id }) => tools.get(id) ?? []);
}

export class ToolSearch implements Backend {
  readonly name = 'cortex';
  readonly catalogue = new Catalogue();

  constructor() {
    const capabilities = { tools: {} };
    this.catalogue.description = { protocolVersion: MODERN_VERSION, serverInfo: CORTEX_INFO, capabilities };
    this.catalogue.share('tools', new Listing('tools', TOOLS));
  }

  async call({ call, combined, links, invoke }: CallContext): Promise<RawObject> {
    const { query, limit, name, arguments: inner = {} } = objectAt(call.params, 'arguments') ?? {};
    await call.cancellation.race(Promise.resolve(combined.firstRead()));
    if (call.params.name === 'search_tools') {
      if (typeof query !== 'string' || query.length > MAX_QUERY_LENGTH) {
        return toolError(`"query" must be text of at most ${MAX_QUERY_LENGTH} characters.`);
      }
      const count = Math.min(Math.max(numberOf(limit) ?? RESULTS.usual, 1), RESULTS.most);
      const tools = search(combined.list('tools'), query, count);
      const content = [{ type: 'text', text: JSON.stringify({ tools }) }];
      return RawObject.of({ content, structuredContent: { tools } });
    }
    if (typeof name !== 'string' || !isObject(inner))
      return toolError('"name" must be text, and "arguments" an object.');
    const unknown = (): RawObject => toolError(`Unknown tool: ${quoted(name)}. Use ${SEARCH} to find its name.`);
    if (this.#isUnsearchable(actingWorkspace(combined, { ...call, params: { name } }, links), name)) return unknown();
    return invoke({ ...call, params: { ...call.params, name, arguments: inner } }).catch((error: unknown) => {
      if (error instanceof NotFound) return unknown();
      throw error;
    });
  }

  /** A search finds neither these two tools, so calls of them cannot be nested, nor what is only for an app. */
  #isUnsearchable(granted: GrantedCatalogue, name: string): boolean {
    const backend = granted.backendNamedBy(name);
    if (!backend || backend === this) return true;
    const item = granted.find(backend, 'tools', name);
    return item ? !isVisibleTo('model', item.entry) : appToolsNamed(granted, name).length > 0;
  }
}
