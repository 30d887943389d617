// A view, as the front serves it.
import { CORTEX_INFO, type Description, type Service } from '../../mcp/protocol/call.ts';
import { kindListedBy } from '../../mcp/protocol/lists.ts';
import { offeredCapabilities, refuseCursor } from '../../mcp/relay.ts';
import { MODERN_VERSION } from '../../mcp/protocol/versions.ts';
import { withGrantedResources } from './filters/granted-resources.ts';
import type { ListCache } from '../catalogue/list-cache.ts';
import type { Pipeline } from './chain.ts';
import { SEARCH_TOOLS, callWithSearch } from '../backends/builtin/tool-search.ts';
import type { GrantedCatalogue } from '../catalogue/granted.ts';

/** Capabilities are told once, and the server that has them may come later. */
const EVERY_CAPABILITY = offeredCapabilities([
  { tools: {}, prompts: {}, resources: { subscribe: true }, completions: {}, logging: {} },
]);

function instructionsOf(view: GrantedCatalogue): string | undefined {
  const sections = view.servers().flatMap((server) => {
    const [{ name }, instructions] = [server, view.description(server)?.instructions];
    return instructions ? `# Server ${name} (its tools are named ${name}_…)\n\n${instructions}` : [];
  });
  return sections.length > 0 ? sections.join('\n\n') : undefined;
}

function describer(view: GrantedCatalogue): () => Description {
  const gateway: Description = {
    protocolVersion: MODERN_VERSION,
    serverInfo: CORTEX_INFO,
    capabilities: EVERY_CAPABILITY,
    get instructions() {
      return instructionsOf(view);
    },
  };
  return () => {
    const server = view.only === undefined ? undefined : view.server(view.only);
    const own = server && view.description(server);
    return own ? { ...own, capabilities: offeredCapabilities([own.capabilities]) } : gateway;
  };
}

export function serviceOf(view: GrantedCatalogue, lists: ListCache, pipeline: Pipeline): Service {
  const granted = { list: () => lists.of(view, 'tools'), call: pipeline.call.bind(pipeline, view) };
  return {
    describe: describer(view),
    watch: (deliver) => view.watch(deliver),

    tool(name) {
      const server = view.serverNamedBy(name);
      return server && view.find(server, 'tools', name)?.entry;
    },

    call(call) {
      if (call.method === 'tools/call' && view.searches) return callWithSearch(granted, call);
      const kind = kindListedBy(call.method);
      if (!kind) return withGrantedResources(view, call, granted.call);
      refuseCursor(call.params);
      return Promise.resolve(kind === 'tools' && view.searches ? SEARCH_TOOLS : lists.of(view, kind));
    },
  };
}
