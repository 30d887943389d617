// Requests of the command's own, in the modern era, which needs no handshake.
import { isObject, parseExact, type JsonObject } from '../../json/exact.ts';
import { CORTEX_INFO, objectAt } from '../../mcp/protocol/call.ts';
import { RpcError } from '../../mcp/protocol/errors.ts';
import { mirrorHeaders } from '../../mcp/protocol/header-mirroring.ts';
import { META, MODERN_VERSION } from '../../mcp/protocol/versions.ts';
import { messagesIn, type Link, type LinkRequest } from './link.ts';

const ENVELOPE = { [META.version]: MODERN_VERSION, [META.capabilities]: {}, [META.clientInfo]: CORTEX_INFO };

export const modernHeaders = (method: string, params: JsonObject, tool?: JsonObject): Record<string, string> => ({
  'mcp-protocol-version': String(objectAt(params, '_meta')?.[META.version]),
  ...mirrorHeaders(method, params, tool),
});

export function ownRequest(method: string, given: JsonObject, tool?: JsonObject): LinkRequest {
  const params = { ...given, _meta: ENVELOPE };
  return {
    headers: modernHeaders(method, params, tool),
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
  };
}

export async function ask(link: Link, method: string, params: JsonObject = {}, tool?: JsonObject): Promise<JsonObject> {
  const reply = await link.send(ownRequest(method, params, tool));
  for await (const bytes of messagesIn(reply)) {
    const message = parseExact(bytes);
    if (!isObject(message)) continue;
    if (isObject(message.result)) return message.result;
    if (!isObject(message.error)) continue;
    const error = RpcError.fromWire(message.error);
    throw reply.statusCode === 401
      ? new Error(`${error.message}. This command reads a token from CORTEX_TOKEN`)
      : error;
  }
  throw new Error(`${link.url.href} gave no MCP answer (HTTP ${reply.statusCode})`);
}

export async function toolsAt(link: Link): Promise<JsonObject[]> {
  const { tools } = await ask(link, 'tools/list');
  return [tools].flat().filter(isObject);
}
