// What an endpoint tells a client about itself in the handshake.
import type { JsonObject } from '../../json/exact.ts';
import { CORTEX_INFO, objectAt, type Description } from '../../mcp/protocol/call.ts';
import { EXTENSION, MODERN_VERSION, RELAY } from '../../mcp/protocol/versions.ts';
import { offeredCapabilities } from '../../mcp/relay.ts';
import type { CombinedCatalogue } from './combined.ts';

/** The gateway declares every capability, because a client hears them only once and a server may be added later. */
const ALL = {
  tools: {},
  prompts: {},
  resources: { subscribe: true },
  completions: {},
  logging: {},
  extensions: { [EXTENSION.apps]: {}, [EXTENSION.tasks]: {} },
};
const EVERY_CAPABILITY = offeredCapabilities(ALL);

function instructionsOf({ parts }: CombinedCatalogue): string | undefined {
  const all = parts.flatMap((granted) =>
    granted.backends().flatMap((backend) => {
      const [{ name }, instructions] = [backend, granted.description(backend)?.instructions];
      return instructions ? `# Server ${name} (its tools are named ${name}_…)\n\n${instructions}` : [];
    }),
  );
  const sections = [...new Set(all)];
  return sections.length > 0 ? sections.join('\n\n') : undefined;
}

/** An extension that Cortex does not know is offered only where its methods are passed on. */
function crossing(capabilities: JsonObject, { parts }: CombinedCatalogue): JsonObject {
  if (!capabilities.extensions && !capabilities.experimental) return capabilities;
  const known: string[] = Object.values(EXTENSION);
  const kept = (key: string): JsonObject | undefined => {
    const entries = Object.entries(objectAt(capabilities, key) ?? {}).filter(
      ([name]) => known.includes(name) || (name !== RELAY.capability && parts.some(({ unrestricted }) => unrestricted)),
    );
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  return { ...capabilities, extensions: kept('extensions'), experimental: kept('experimental') };
}

export function describe(combined: CombinedCatalogue): Description {
  const granted = combined.first;
  const backend = granted.only === undefined ? undefined : granted.backend(granted.only);
  const own = backend && granted.description(backend);
  if (own) return { ...own, capabilities: crossing(offeredCapabilities(own.capabilities), combined) };
  return {
    protocolVersion: MODERN_VERSION,
    serverInfo: CORTEX_INFO,
    capabilities: EVERY_CAPABILITY,
    // This is a getter, because each modern result asks for the description and only a handshake reads this part.
    get instructions() {
      return instructionsOf(combined);
    },
  };
}
