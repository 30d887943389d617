// For a workspace with more tools than its model can take: one tool that finds them, and two that call them.
import { isDeepStrictEqual } from 'node:util';
import { isObject, numberOf, type JsonObject } from '../../../json/exact.ts';
import { RawObject } from '../../../json/raw.ts';
import { Catalogue } from '../../../mcp/client/catalogue/catalogue.ts';
import { Listing } from '../../../mcp/client/catalogue/listing.ts';
import { CORTEX_INFO, objectAt } from '../../../mcp/protocol/call.ts';
import { quoted } from '../../../mcp/protocol/errors.ts';
import { MODERN_VERSION } from '../../../mcp/protocol/versions.ts';
import type { RouteTable } from '../../../routes/table.ts';
import type { ModelHost } from '../../../search/models/open.ts';
import { isVisibleTo } from '../../catalogue/apps.ts';
import type { CombinedCatalogue } from '../../catalogue/combined.ts';
import type { GrantedCatalogue } from '../../catalogue/granted.ts';
import { appToolsNamed } from '../../catalogue/unprefixed.ts';
import { actingWorkspace } from '../../pipeline/acting.ts';
import { toolError, type CallContext } from '../../pipeline/context.ts';
import { NotFound } from '../../pipeline/subject.ts';
import type { Backend } from '../backend.ts';
import type { ToolIndex } from './tool-index.ts';

const [SEARCH, CALL] = ['cortex_search_tools', 'cortex_call_tool'];
const RESULTS = { usual: 5, most: 25, whole: 3 };
const SUMMARY_LENGTH = 200;
const MAX_QUERY_LENGTH = 500;

const NAME_AND_ARGUMENTS = {
  type: 'object',
  properties: {
    name: { type: 'string', description: 'The name of the tool, exactly as the search gave it.' },
    arguments: { type: 'object', description: 'Its arguments, as its input schema describes them.' },
  },
  required: ['name'],
};

const TOOLS = [
  {
    name: 'search_tools',
    description: `Find the tools that fit a task. Returns them best first, the first ${RESULTS.whole} with their input schemas. For another's schema, search for its name. Run one with ${CALL}.`,
    inputSchema: {
      type: 'object',
      properties: {
        query: { type: 'string', description: 'What you want to do, such as "list pull requests".' },
        limit: { type: 'integer', minimum: 1, maximum: RESULTS.most, default: RESULTS.usual },
      },
      required: ['query'],
    },
    annotations: { readOnlyHint: true, openWorldHint: false },
  },
  { name: 'call_tool', description: `Run a tool that ${SEARCH} has found.`, inputSchema: NAME_AND_ARGUMENTS },
  {
    name: 'call_read_only_tool',
    description: `Run a tool that ${SEARCH} has marked readOnly. Prefer this to ${CALL} for such a tool.`,
    inputSchema: NAME_AND_ARGUMENTS,
    annotations: { readOnlyHint: true },
  },
];

const NOTES = {
  all: undefined,
  partly: 'Some tools are still being indexed, and were found by their words alone.',
  words: 'The search model is not available, so this search went by words alone. Try other words if nothing fits.',
};

const isReadOnly = (tool: JsonObject): boolean => objectAt(tool, 'annotations')?.readOnlyHint === true;

/** A result is read by a model, so it has no icons or output schemas, and input schemas only where they are likely needed. */
function resultOf(tool: JsonObject, at: number): JsonObject {
  const { name, description, inputSchema } = tool;
  const readOnly = isReadOnly(tool) || undefined;
  if (at < RESULTS.whole) return { name, description, inputSchema, readOnly };
  const isLong = typeof description === 'string' && description.length > SUMMARY_LENGTH;
  return {
    name,
    description: isLong ? `${description.slice(0, SUMMARY_LENGTH).toWellFormed()}…` : description,
    readOnly,
  };
}

export class ToolSearch implements Backend {
  readonly name = 'cortex';
  readonly catalogue = new Catalogue();
  readonly #host: ModelHost;
  #choice: RouteTable['search'];
  #index: Promise<ToolIndex> | undefined;

  constructor(host: ModelHost) {
    const capabilities = { tools: {} };
    this.catalogue.description = { protocolVersion: MODERN_VERSION, serverInfo: CORTEX_INFO, capabilities };
    this.catalogue.share('tools', new Listing('tools', TOOLS));
    this.#host = host;
  }

  update({ search, workspaces }: RouteTable): void {
    if (!isDeepStrictEqual(search, this.#choice)) {
      void this.close();
      [this.#choice, this.#index] = [search, undefined];
    }
    // Compiling the code holds the event loop, so it is done now and not among calls. The model waits for a client.
    if (workspaces.some(({ toolSearch }) => toolSearch)) void this.#load();
  }

  async close(): Promise<void> {
    await (await this.#index)?.[Symbol.asyncDispose]();
  }

  /** A client lists tools when it starts, well before its first search. */
  listed({ parts }: CombinedCatalogue): void {
    this.#load()
      .then((index) => index.scopesOf(parts))
      .catch(() => {});
  }

  async call(context: CallContext): Promise<RawObject> {
    const { call, combined } = context;
    await call.cancellation.race(Promise.resolve(combined.firstRead()));
    return call.params.name === 'search_tools' ? this.#search(context) : this.#run(context);
  }

  /** A gateway where nobody searches loads none of the code for it. */
  #load(): Promise<ToolIndex> {
    return (this.#index ??= import('./tool-index.ts').then((loaded) => new loaded.ToolIndex(this.#choice, this.#host)));
  }

  async #search({ call, combined }: CallContext): Promise<RawObject> {
    const { query, limit } = objectAt(call.params, 'arguments') ?? {};
    if (typeof query !== 'string' || query.trim() === '' || query.length > MAX_QUERY_LENGTH) {
      return toolError(`"query" must be text of at most ${MAX_QUERY_LENGTH} characters.`);
    }
    const count = Math.min(Math.max(Math.floor(numberOf(limit) ?? RESULTS.usual), 1), RESULTS.most);
    const { tools, byMeaning } = await call.cancellation.race(
      (await this.#load()).search(combined.parts, query, count),
    );
    const found = { tools: tools.map(resultOf), note: NOTES[byMeaning] };
    return RawObject.of({ content: [{ type: 'text', text: JSON.stringify(found) }], structuredContent: found });
  }

  async #run({ call, combined, links, invoke }: CallContext): Promise<RawObject> {
    const { name, arguments: inner = {} } = objectAt(call.params, 'arguments') ?? {};
    if (typeof name !== 'string' || !isObject(inner))
      return toolError('"name" must be text, and "arguments" an object.');
    const unknown = (): RawObject => toolError(`Unknown tool: ${quoted(name)}. Use ${SEARCH} to find its name.`);
    const granted = actingWorkspace(combined, { ...call, params: { name } }, links);
    if (this.#isUnsearchable(granted, name)) return unknown();
    if (call.params.name === 'call_read_only_tool') {
      const backend = granted.backendNamedBy(name);
      const item = backend && granted.find(backend, 'tools', name);
      if (!item) return unknown();
      if (!isReadOnly(item.entry)) return toolError(`${quoted(name)} is not read-only. Run it with ${CALL}.`);
    }
    return invoke({ ...call, params: { ...call.params, name, arguments: inner } }).catch((error: unknown) => {
      if (error instanceof NotFound) return unknown();
      throw error;
    });
  }

  /** A search finds neither these tools, so calls of them cannot be nested, nor what is only for an app. */
  #isUnsearchable(granted: GrantedCatalogue, name: string): boolean {
    const backend = granted.backendNamedBy(name);
    if (!backend || backend === this) return true;
    const item = granted.find(backend, 'tools', name);
    return item ? !isVisibleTo('model', item.entry) : appToolsNamed(granted, name).length > 0;
  }
}
