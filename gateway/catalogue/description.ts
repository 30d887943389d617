// What an endpoint tells a client about itself in the handshake.
import { CORTEX_INFO, type Description } from '../../mcp/protocol/call.ts';
import { MODERN_VERSION, EXTENSION } from '../../mcp/protocol/versions.ts';
import { offeredCapabilities } from '../../mcp/relay.ts';
import type { GrantedCatalogue } from './granted.ts';

/** The gateway declares every capability, because a client hears them only once and a server may be added later. */
const ALL = {
  tools: {},
  prompts: {},
  resources: { subscribe: true },
  completions: {},
  logging: {},
  extensions: { [EXTENSION.apps]: {} },
};
const EVERY_CAPABILITY = offeredCapabilities(ALL);

function instructionsOf(granted: GrantedCatalogue): string | undefined {
  const sections = granted.backends().flatMap((backend) => {
    const [{ name }, instructions] = [backend, granted.description(backend)?.instructions];
    return instructions ? `# Server ${name} (its tools are named ${name}_…)\n\n${instructions}` : [];
  });
  return sections.length > 0 ? sections.join('\n\n') : undefined;
}

export function describe(granted: GrantedCatalogue): Description {
  const backend = granted.only === undefined ? undefined : granted.backend(granted.only);
  const own = backend && granted.description(backend);
  if (own) return { ...own, capabilities: offeredCapabilities(own.capabilities) };
  return {
    protocolVersion: MODERN_VERSION,
    serverInfo: CORTEX_INFO,
    capabilities: EVERY_CAPABILITY,
    // This is a getter, because each modern result asks for the description and only a handshake reads this part.
    get instructions() {
      return instructionsOf(granted);
    },
  };
}
