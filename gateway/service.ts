// What the MCP server serves to one principal at one endpoint.
import type { Service } from '../mcp/protocol/call.ts';
import { windowOwner } from '../mcp/protocol/owner.ts';
import type { Principal } from './auth/principal.ts';
import type { CombinedCatalogue } from './catalogue/combined.ts';
import { describe } from './catalogue/description.ts';
import type { Views } from './catalogue/views.ts';
import type { Chain } from './pipeline/chain.ts';
import type { Windows } from './pipeline/filters/windows.ts';

export interface ServiceParts {
  chain: Chain;
  views: Views;
  windows: Windows;
}

/** `named` is the window that a client with no session has named. */
export function serviceFor(
  { chain, views, windows }: ServiceParts,
  principal: Principal,
  combined: CombinedCatalogue,
  named: string | undefined,
): Service {
  const {
    parts,
    first: { only },
  } = combined;
  const ownersOf = (window: string): string[] => parts.map(({ caller }) => windowOwner(caller, window));
  return {
    describe: () => describe(combined),
    described: () => combined.firstRead(),
    call(call) {
      const own = call.clientId && views.combined(principal, only, call.clientId);
      call.clientId ??= named;
      return chain(principal, own || combined, call);
    },
    tool(name) {
      for (const granted of parts) {
        const backend = granted.backendNamedBy(name);
        const item = backend && granted.find(backend, 'tools', name);
        if (item) return item.entry;
      }
      return undefined;
    },
    watch(deliver, until, { clientId: window = named }) {
      const { person, project } = principal;
      for (const { workspace } of parts) views.listen({ workspace, person, only, window, project }, deliver, until);
      for (const owner of window ? ownersOf(window) : []) windows.listens(owner, until);
    },
    rootsChanged: (window) => ownersOf(window).forEach((owner) => windows.rootsChanged(owner)),
    leave: (window) => ownersOf(window).forEach((owner) => windows.leave(owner)),
  };
}
