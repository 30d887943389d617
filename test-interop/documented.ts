// All that Cortex may change, as docs/gateway.md gives it. The changes are made to what was seen directly, and never
// undone in what came through Cortex, so one that is wrong or missing shows as a difference.
import type { Loose } from '../testing/clients.ts';
import type { Outcome, Step } from './script.ts';

const URI_KEYS = new Set(['uri', 'uriTemplate', 'resourceUri', 'ui/resourceUri']);
const SERVER_INFO = 'io.modelcontextprotocol/serverInfo';

function federatedUri(server: string, uri: string): string {
  if (/^https?:/.test(uri)) return uri;
  return uri.startsWith('ui://') ? uri.replace('ui://', `ui://${server}+`) : `${server}+${uri}`;
}

const withUris = (server: string, value: unknown): Loose =>
  JSON.parse(JSON.stringify(value), (key, field) =>
    URI_KEYS.has(key) && typeof field === 'string' ? federatedUri(server, field) : field,
  );

export const federatedInstructions = (server: string, text: string) =>
  text && `# Server ${server} (its tools are named ${server}_…)\n\n${text}`;

export function federatedStep(server: string, step: Step): Step {
  const params = withUris(server, step.params);
  const named = params.ref ?? params;
  named.name &&= `${server}_${named.name}`;
  return { ...step, params };
}

export function federatedOutcome(server: string, outcome: Outcome): Outcome {
  if (!outcome.result) return outcome;
  const result = withUris(server, outcome.result);
  for (const item of result.tools ?? result.prompts ?? []) item.name = `${server}_${item.name}`;
  // Structured output is the tool's own data.
  return { result: { ...result, structuredContent: outcome.result.structuredContent } };
}

/** The fields with which the modern revision wraps a result. Cortex names itself there, and lets no cache be shared. */
export function rewrapped(outcome: Outcome, through: Outcome, modern: { direct: boolean; through: boolean }): Outcome {
  if (!outcome.result || !through.result) return outcome;
  const [direct, cortex]: Loose[] = [outcome.result, through.result];
  const { resultType, ttlMs } = modern.direct && modern.through ? direct : cortex;
  const cacheScope = modern.through ? cortex.cacheScope && 'private' : cortex.cacheScope;
  const result = { ...direct, resultType, ttlMs, cacheScope };
  const info = cortex._meta?.[SERVER_INFO];
  if (info) result._meta = { ...direct._meta, [SERVER_INFO]: info };
  return { result };
}
