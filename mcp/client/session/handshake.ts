// Finding out which era a server speaks, and what it offers.
import { isObject, type JsonObject } from '../../../json/exact.ts';
import { CORTEX_INFO, objectAt, ownCall, type Description } from '../../protocol/call.ts';
import { CODE, RpcError, quoted } from '../../protocol/errors.ts';
import { LEGACY_VERSIONS, META, MODERN_VERSION, NEWEST_LEGACY_VERSION } from '../../protocol/versions.ts';
import type { Connection } from './connection.ts';
import { UpstreamFailure } from '../failure.ts';

export interface Greeting {
  /** Whether to try `server/discover` first. */
  probe: boolean;
  /** What to declare to a legacy server. */
  capabilities: JsonObject;
}

/** Some legacy servers ignore the probe. One that is merely slow to start gets both greetings, and may take either. */
const SILENCE_MS = 3000;

/** These say nothing about a server's era, and `initialize` would meet them too. */
export const isConclusive = (error: unknown): boolean =>
  error instanceof UpstreamFailure && ['Unauthorized', 'Unreachable', 'AddressRefused'].includes(error.reason);

function describe(protocolVersion: string, result: JsonObject, serverInfo: unknown): Description {
  return {
    protocolVersion,
    serverInfo: isObject(serverInfo) ? serverInfo : { name: 'unnamed', version: '0' },
    capabilities: objectAt(result, 'capabilities') ?? {},
    instructions: typeof result.instructions === 'string' ? result.instructions : undefined,
  };
}

/** Undefined for a server that is not modern. */
async function discover(connection: Connection): Promise<Description | undefined> {
  try {
    const result = (await connection.request(ownCall('server/discover', {}))).parse();
    if (!Array.isArray(result.supportedVersions) || !result.supportedVersions.includes(MODERN_VERSION))
      return undefined;
    return describe(MODERN_VERSION, result, objectAt(result, '_meta')?.[META.serverInfo] ?? result.serverInfo);
  } catch (error) {
    if (isConclusive(error) || connection.failure) throw error;
    return undefined;
  }
}

async function initialize(connection: Connection, capabilities: JsonObject): Promise<Description> {
  connection.version = undefined;
  const params = { protocolVersion: NEWEST_LEGACY_VERSION, capabilities, clientInfo: CORTEX_INFO };
  const result = (await connection.request(ownCall('initialize', params))).parse();
  const version = String(result.protocolVersion);
  if (!LEGACY_VERSIONS.includes(version)) {
    throw new RpcError(CODE.unsupportedVersion, `it speaks revision ${quoted(version)}, which Cortex does not`);
  }
  connection.version = version;
  await Promise.race([connection.notify({ method: 'notifications/initialized', params: {} }), connection.ended]);
  if (connection.failure) throw connection.failure;
  return describe(version, result, result.serverInfo);
}

export async function handshake(connection: Connection, { probe, capabilities }: Greeting): Promise<Description> {
  if (!probe || connection.transport.kind === 'sse') return initialize(connection, capabilities);

  const discovered = discover(connection);
  const silence = Promise.withResolvers<undefined>();
  const timer = setTimeout(() => silence.resolve(undefined), SILENCE_MS);
  const modern = await Promise.race([discovered, silence.promise]).finally(() => clearTimeout(timer));
  if (modern) return modern;
  try {
    return await initialize(connection, capabilities);
  } catch (error) {
    const late = await discovered;
    if (!late) throw error;
    connection.version = MODERN_VERSION;
    return late;
  }
}
