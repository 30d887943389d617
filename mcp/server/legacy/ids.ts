// A legacy session id is a signed token that holds the handshake, so that any replica can serve it, also after a restart.
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { isObject, type JsonObject } from '../../../json/exact.ts';
import { objectAt, type Client } from '../../protocol/call.ts';
import { LEGACY_VERSIONS, NEWEST_LEGACY_VERSION } from '../../protocol/versions.ts';
import { withoutTasks } from '../../tasks/shapes.ts';

/** Only what Cortex can carry is kept, which also bounds the length of the id. */
const CARRIED = { elicitation: ['form', 'url'], sampling: ['context', 'tools'], roots: [] };
const MAX_EXTENSIONS_LENGTH = 1024;

/** Keeps as many entries as fit, the shortest first. */
function fitting(entries: JsonObject | undefined): JsonObject | undefined {
  const length = (entry: unknown): number => JSON.stringify(entry).length;
  let left = MAX_EXTENSIONS_LENGTH;
  const sorted = Object.entries(entries ?? {}).sort((a, b) => length(a) - length(b));
  return entries && Object.fromEntries(sorted.filter((entry) => (left -= length(entry)) >= 0));
}

export function clientOf({ protocolVersion, capabilities, clientInfo }: JsonObject): Client {
  const carried = Object.entries(CARRIED).flatMap(([name, features]) => {
    const declared = objectAt(capabilities, name);
    const kept = features.filter((feature) => declared?.[feature]).map((feature) => [feature, {}] as const);
    return declared ? [[name, Object.fromEntries(kept)] as const] : [];
  });
  const [extensions, experimental] = ['extensions', 'experimental'].map((key) => fitting(objectAt(capabilities, key)));
  const short = (text: unknown): string => (typeof text === 'string' ? text.slice(0, 64) : '');
  return {
    version: LEGACY_VERSIONS.find((version) => version === protocolVersion) ?? NEWEST_LEGACY_VERSION,
    // A legacy client asks for each task by itself.
    capabilities: withoutTasks({ ...Object.fromEntries(carried), extensions, experimental }),
    info: isObject(clientInfo) ? { name: short(clientInfo.name), version: short(clientInfo.version) } : undefined,
  };
}

function sign(key: string, identity: string, payload: string): string {
  return createHmac('sha256', key).update(`${identity}\n${payload}`).digest('base64url').slice(0, 32);
}

export function mintSessionId(key: string, identity: string, client: Client): string {
  const payload = `${randomBytes(16).toString('base64url')}.${Buffer.from(JSON.stringify(client)).toString('base64url')}`;
  return `${payload}.${sign(key, identity, payload)}`;
}

/** The random part of an id, which is of no use without the signature. */
export const nonceOf = (id: string): string => id.slice(0, id.indexOf('.'));

export function readSessionId(key: string, identity: string, id: string): Client | undefined {
  const [nonce, client = ''] = id.split('.');
  const payload = `${nonce}.${client}`;
  const [given, expected] = [Buffer.from(id), Buffer.from(`${payload}.${sign(key, identity, payload)}`)];
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
  return JSON.parse(Buffer.from(client, 'base64url').toString()) as Client;
}
