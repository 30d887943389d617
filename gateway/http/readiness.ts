// When a gateway replica is ready for traffic.
import type { Gateway } from '../gateway.ts';

/**
 * Gives the reason why the gateway should get no traffic. It is ready once each server has been tried, or has had
 * `patienceMs`, and no server that fails or arrives later makes it unready again.
 */
export function readiness(gateway: Gateway, patienceMs: number): () => string | undefined {
  let routedAt: number | undefined;
  let started = false;
  return () => {
    if (gateway.mcp.inFlight.draining) return 'stopping';
    if (!gateway.table) return 'no route table yet';
    if (!gateway.guard.ready()) return 'the guardrails sidecar does not answer';
    routedAt ??= Date.now();
    const untried = [...gateway.registry.backends.values()].filter((server) => server.health === 'connecting').length;
    started ||= untried === 0 || Date.now() - routedAt > patienceMs;
    return started ? undefined : `${untried} servers have not been tried yet`;
  };
}
