// What a legacy client is told, whichever era the server speaks.
import { isObject, type JsonObject } from '../../../json/exact.ts';
import type { RawObject } from '../../../json/raw.ts';
import { objectAt } from '../../protocol/call.ts';
import { CODE, RpcError } from '../../protocol/errors.ts';
import { META } from '../../protocol/versions.ts';

/** The first revision with each kind of content that older clients would refuse a whole result for. */
const INTRODUCED = new Map([
  ['audio', '2025-03-26'],
  ['resource_link', '2025-06-18'],
]);

function olderBlock(block: unknown, version: string): unknown {
  if (!isObject(block) || version >= (INTRODUCED.get(block.type as string) ?? '')) return block;
  if (block.type === 'resource_link') return { type: 'text', text: `${String(block.name)}: ${String(block.uri)}` };
  return { type: 'resource', resource: { uri: 'audio:inline', mimeType: block.mimeType, blob: block.data } };
}

function olderContent(result: RawObject, version: string): JsonObject {
  const mentioned = (key: string): unknown[] | undefined => {
    const blocks = [...INTRODUCED.keys()].some((type) => result.mentions(key, `"${type}"`)) && result.get(key);
    return Array.isArray(blocks) ? blocks : undefined;
  };
  const content = mentioned('content')?.map((block) => olderBlock(block, version));
  const messages = mentioned('messages')?.map((one) =>
    isObject(one) ? { ...one, content: olderBlock(one.content, version) } : one,
  );
  return { ...(content && { content }), ...(messages && { messages }) };
}

const legacyLists = new WeakMap<RawObject, RawObject>();

function legacyTools(result: RawObject): RawObject {
  const mentioned = result.mentions('tools', '"outputSchema"') || result.mentions('tools', '"taskSupport"');
  const tools = mentioned ? (result.get('tools') as JsonObject[]) : [];
  // In the legacy era structured output is always an object, so a schema for anything else has to go.
  const unfit = tools.filter((tool) => tool.outputSchema && objectAt(tool, 'outputSchema')?.type !== 'object');
  for (const tool of unfit) delete tool.outputSchema;
  // Cortex waits for the task of a client that has none, but an SDK would refuse the call before it is sent.
  const demanding = tools.map((tool) => objectAt(tool, 'execution')).filter((one) => one?.taskSupport === 'required');
  for (const execution of demanding) Object.assign(execution ?? {}, { taskSupport: 'optional' });
  return unfit.length + demanding.length > 0 ? result.with({ tools: Buffer.from(JSON.stringify(tools)) }) : result;
}

export function downgradeResult(result: RawObject, method: string, version: string): RawObject {
  if (method === 'tools/list') return legacyLists.getOrInsertComputed(result, legacyTools);
  const fields: JsonObject = version < '2025-06-18' ? olderContent(result, version) : {};
  if (result.has('resultType')) {
    const meta = result.object('_meta')?.with({ [META.serverInfo]: undefined });
    Object.assign(fields, { resultType: undefined, ttlMs: undefined, cacheScope: undefined });
    fields._meta = meta?.size ? meta : undefined;
    if (result.has('structuredContent') && !result.isObject('structuredContent')) {
      fields.structuredContent = { result: result.get('structuredContent') };
    }
  }
  return Object.keys(fields).length > 0 ? result.with(fields) : result;
}

export function downgradeError(error: RpcError, method: string): RpcError {
  const missing =
    method === 'resources/read' && error.code === CODE.invalidParams && isObject(error.data) && error.data.uri;
  return missing && !error.fromLegacy ? new RpcError(CODE.legacyResourceNotFound, error.message, error.data) : error;
}
