// All that Cortex may change, as docs/protocol.md gives it. The changes are made to what was seen directly, and never
// undone in what came through Cortex, so one that is wrong or missing shows as a difference.
import type { Loose } from '../testing/clients.ts';
import type { Route } from './routes.ts';
import { isModern, type Outcome, type Step, type Transcript } from './script.ts';
import type { Server } from './servers.ts';

const URI_KEYS = new Set(['uri', 'uriTemplate', 'resourceUri', 'ui/resourceUri']);
const SERVER_INFO = 'io.modelcontextprotocol/serverInfo';
const RELATED_TASK = 'io.modelcontextprotocol/related-task';

function federatedUri(server: string, uri: string): string {
  if (/^https?:/.test(uri)) return uri;
  return uri.startsWith('ui://') ? uri.replace('ui://', `ui://${server}+`) : `${server}+${uri}`;
}

const withUris = (server: string, value: unknown): Loose =>
  JSON.parse(JSON.stringify(value), (key, field) =>
    URI_KEYS.has(key) && typeof field === 'string' ? federatedUri(server, field) : field,
  );

export function federatedStep(server: string, step: Step): Step {
  if (step.fromApp) return step;
  const params = withUris(server, step.params);
  const named = params.ref ?? params;
  named.name &&= `${server}_${named.name}`;
  return { ...step, params };
}

function federatedResult(server: string, result: Loose): Loose {
  const renamed = withUris(server, result);
  for (const item of renamed.tools ?? renamed.prompts ?? []) item.name = `${server}_${item.name}`;
  // Structured output is the tool's own data.
  return { ...renamed, structuredContent: result.structuredContent };
}

/** A list can hold tools that need a capability which the client lacks. A legacy client's does so only at first. */
export function withSharedTools<T extends { name: string }>(direct: T[], through: T[], server: Server): T[] {
  const tools = [...direct];
  for (const [index, tool] of through.entries()) {
    const extra = server.needCapability?.test(tool.name) && !direct.some(({ name }) => name === tool.name);
    if (extra) tools.splice(index, 0, tool);
  }
  return tools;
}

/** A legacy client is told that a task is optional. The modern revision has no `execution`, so most SDKs drop it. */
function withTaskSupport(tool: Loose, shown: Loose[], modern: boolean): Loose {
  if (modern) return shown.some(({ execution }) => execution) ? tool : { ...tool, execution: undefined };
  return tool.execution?.taskSupport === 'required' ? { ...tool, execution: { taskSupport: 'optional' } } : tool;
}

/** Cortex gives its own name and task ids, the fields of the client's era, and no cache that may be shared. */
function rewrapped(direct: Loose, cortex: Loose, modern: { direct: boolean; through: boolean }): Loose {
  const { resultType, ttlMs } = modern.direct && modern.through ? direct : cortex;
  const cacheScope = modern.through ? cortex.cacheScope && 'private' : cortex.cacheScope;
  const result = { ...direct, resultType, ttlMs, cacheScope };
  for (const key of [SERVER_INFO, RELATED_TASK]) {
    if (cortex._meta?.[key]) result._meta = { ...result._meta, [key]: cortex._meta[key] };
  }
  return result;
}

/** Cortex may offer more than the server, but no less. */
function offered(direct: Loose, cortex: Loose): Loose {
  if (!direct) return cortex;
  if (typeof direct !== 'object' || !cortex) return direct;
  return {
    ...cortex,
    ...Object.fromEntries(Object.keys(direct).map((key) => [key, offered(direct[key], cortex[key])])),
  };
}

/** A modern client hears a log line that belongs to no call only if some call happens to be running. */
function heardInCalls(direct: Transcript, through: Transcript, { strayLog }: Server): Transcript['heard'] {
  const isStray = (message: object) => strayLog?.test(JSON.stringify(message));
  return through.heard.some(isStray) ? direct.heard : direct.heard.filter((message) => !isStray(message));
}

export function expectedTranscript(direct: Transcript, through: Transcript, server: Server, route: Route): Transcript {
  const modern = { direct: isModern(direct.revision), through: isModern(through.revision) };
  const outcomes = direct.outcomes.map((outcome, index): Outcome => {
    const cortex: Loose = through.outcomes[index]?.result;
    if (!outcome.result || !cortex) return outcome;
    const result = rewrapped(
      route === '/mcp' ? federatedResult(server.name, outcome.result) : outcome.result,
      cortex,
      modern,
    );
    result.tools &&= result.tools.map((tool: Loose) => withTaskSupport(tool, cortex.tools, modern.through));
    if (index === 0 || modern.through) result.tools &&= withSharedTools(result.tools, cortex.tools, server);
    return { result };
  });

  // mcp-go lists a client's capabilities among its own.
  const { tasks, sampling: _s, elicitation: _e, roots: _r, ...capabilities }: Loose = direct.capabilities;
  if (!modern.through) capabilities.tasks = tasks;
  else if (tasks) capabilities.extensions = { ...capabilities.extensions, 'io.modelcontextprotocol/tasks': {} };

  const heading = `# Server ${server.name} (its tools are named ${server.name}_…)\n\n`;
  const instructions = route === '/mcp' && direct.instructions ? heading + direct.instructions : direct.instructions;
  const heard = modern.through ? heardInCalls(direct, through, server) : direct.heard;
  return { ...direct, outcomes, heard, instructions, capabilities: offered(capabilities, through.capabilities) };
}
