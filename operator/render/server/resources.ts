// A container's default requests and limits, and how many server processes fit in them.
import type { McpServerSpec } from '../../../crds/mcp-server.ts';

const MIB = 2 ** 20;
const ADAPTER_BYTES = 128 * MIB;
/** `npx` stays in memory as the parent of the server that it starts. */
const PROCESS_BYTES = 200 * MIB;
const DEFAULT_LIMIT_BYTES = 1536 * MIB;
const DEFAULT_REQUESTS = { cpu: '25m', memory: '128Mi' };

const DECIMAL: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

export interface Resources {
  requests: Record<string, string>;
  limits: Record<string, string>;
}

/** NaN for anything that is not a quantity, which the API server then refuses by name. */
export function parseQuantity(quantity: string | number | undefined): number {
  const [, digits, unit] = /^(.*?)([KMGTPE]i|[numkMGTPE])?$/s.exec(String(quantity)) ?? [];
  const count = digits ? Number(digits) : NaN;
  if (!unit) return count;
  return count * (unit.endsWith('i') ? 1024 ** ('KMGTPE'.indexOf(unit.charAt(0)) + 1) : 10 ** (DECIMAL[unit] ?? NaN));
}

const asText = (quantities: Record<string, string | number> = {}): Record<string, string> =>
  Object.fromEntries(Object.entries(quantities).map(([name, value]) => [name, String(value)]));

/** Fills in the defaults, adjusted so that no request exceeds its limit. */
export function resourcesOf(
  given: McpServerSpec['resources'] = {},
  processes = 0,
  usualBytes = DEFAULT_LIMIT_BYTES,
): Resources {
  const [requests, limits] = [asText(given.requests), asText(given.limits)];
  const needed = Math.max(ADAPTER_BYTES + processes * PROCESS_BYTES, parseQuantity(requests.memory) || 0);
  limits.memory ??= `${Math.ceil(Math.max(usualBytes, needed) / MIB)}Mi`;
  for (const [name, fallback] of Object.entries(DEFAULT_REQUESTS)) {
    const limit = limits[name];
    requests[name] ??= limit && parseQuantity(limit) < parseQuantity(fallback) ? limit : fallback;
  }
  return { requests, limits };
}

/** A guess, for a runtime that does not let the adapter see how much memory is in use. */
export function processesWithin(memoryLimit: string | undefined): number {
  const fitting = Math.floor(((parseQuantity(memoryLimit) || DEFAULT_LIMIT_BYTES) - ADAPTER_BYTES) / PROCESS_BYTES);
  return Math.min(Math.max(fitting, 1), 1000);
}
