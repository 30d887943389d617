// The per-request envelope of the modern era: `_meta` and the headers that repeat it.
import type { IncomingHttpHeaders } from 'node:http';
import { isObject, type JsonObject } from '../../../json/exact.ts';
import { isLogLevel, type Client, type LogLevel } from '../../protocol/call.ts';
import { CODE, RpcError, quoted } from '../../protocol/errors.ts';
import { ALL_VERSIONS, LEGACY_VERSIONS, META, MODERN_VERSION } from '../../protocol/versions.ts';
import { Malformed, type ClientMessage } from '../parse.ts';

export const VERSION_HEADER = 'mcp-protocol-version';

export interface Envelope {
  client: Client;
  logLevel: LogLevel | undefined;
  /** The rest of `_meta`. */
  meta: JsonObject;
}

export function isModern(headers: IncomingHttpHeaders, message: ClientMessage): boolean {
  if (message.type === 'answer') return false;
  const claimed = message.meta[META.version];
  if (claimed !== undefined) return !LEGACY_VERSIONS.includes(claimed as string) || !headers['mcp-session-id'];
  if (message.method === 'initialize' || headers['mcp-session-id']) return false;
  const version = String(headers[VERSION_HEADER] ?? '2025-03-26');
  return message.method === 'server/discover' || !LEGACY_VERSIONS.includes(version);
}

/** `_meta` without the envelope, which each hop writes anew. A trace context may also come in HTTP headers. */
export function ownMeta(meta: JsonObject, { traceparent, tracestate }: IncomingHttpHeaders): JsonObject {
  const kept: JsonObject = traceparent && !meta.traceparent ? { traceparent, tracestate } : {};
  for (const key in meta) if (!ENVELOPE_KEYS.includes(key) && key !== '__proto__') kept[key] = meta[key];
  return kept;
}
const ENVELOPE_KEYS: string[] = [META.version, META.capabilities, META.clientInfo, META.logLevel];

export function openEnvelope(headers: IncomingHttpHeaders, meta: JsonObject): Envelope {
  const { [META.version]: version, [META.capabilities]: capabilities, [META.logLevel]: logLevel } = meta;
  if (typeof version !== 'string' || !isObject(capabilities)) {
    throw new Malformed(CODE.invalidParams, `params._meta must hold "${META.version}" and "${META.capabilities}"`);
  }
  if (headers[VERSION_HEADER] !== version) {
    throw new RpcError(CODE.headerMismatch, `The ${VERSION_HEADER} header is missing or does not match the body`);
  }
  if (version !== MODERN_VERSION) {
    const how = LEGACY_VERSIONS.includes(version) ? 'needs the initialize handshake' : 'is not supported';
    const data = { supported: ALL_VERSIONS, requested: version };
    throw new RpcError(CODE.unsupportedVersion, `Protocol version ${quoted(version)} ${how}`, data);
  }
  if (logLevel !== undefined && !isLogLevel(logLevel)) {
    throw new Malformed(CODE.invalidParams, `"${META.logLevel}" is not a log level`);
  }
  return { client: { version, capabilities, info: meta[META.clientInfo] }, logLevel, meta: ownMeta(meta, headers) };
}
