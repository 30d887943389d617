// What a tool's `_meta` says for MCP Apps: which page shows its results, and who may call it.
import type { JsonObject } from '../../json/exact.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { isPageUri } from '../../routes/grants/names.ts';
import { exposedUri } from './names.ts';

/** The older spelling of `ui.resourceUri`. */
const FLAT_KEY = 'ui/resourceUri';

export function pagesOf(tool: JsonObject): string[] {
  const meta = objectAt(tool, '_meta');
  const named = [objectAt(meta, 'ui')?.resourceUri, meta?.[FLAT_KEY]];
  return named.filter((uri) => typeof uri === 'string').filter(isPageUri);
}

/** The tool with its page as the federated endpoint names it. */
export function withExposedPage(server: string, tool: JsonObject): JsonObject {
  if (pagesOf(tool).length === 0) return tool;
  const exposing = (holder: JsonObject, key: string): JsonObject =>
    typeof holder[key] === 'string' ? { ...holder, [key]: exposedUri(server, holder[key]) } : holder;
  const meta = exposing(objectAt(tool, '_meta') ?? {}, FLAT_KEY);
  const ui = objectAt(meta, 'ui');
  return { ...tool, _meta: ui ? { ...meta, ui: exposing(ui, 'resourceUri') } : meta };
}

export function isVisibleTo(caller: 'model' | 'app', tool: JsonObject): boolean {
  const visibility = objectAt(objectAt(tool, '_meta'), 'ui')?.visibility;
  return !Array.isArray(visibility) || visibility.includes(caller);
}
