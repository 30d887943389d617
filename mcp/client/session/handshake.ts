// Finds out which era of the protocol a server speaks, and what it offers.
import { setTimeout as sleep } from 'node:timers/promises';
import { isObject, type JsonObject } from '../../../json/exact.ts';
import { CORTEX_INFO, objectAt, ownCall, type Description, type Client } from '../../protocol/call.ts';
import { CODE, RpcError, quoted } from '../../protocol/errors.ts';
import { LEGACY_VERSIONS, META, MODERN_VERSION, NEWEST_LEGACY_VERSION } from '../../protocol/versions.ts';
import type { Connection } from './connection.ts';
import { UpstreamFailure } from '../failure.ts';

/** Some legacy servers ignore the probe. A server that is merely slow to start gets both handshakes, and may take either. */
const SILENCE_MS = 3000;

/** These failures say nothing about a server's era, and `initialize` would fail in the same manner. */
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

/** Probes with `server/discover`. Gives undefined for a server that is not modern. */
async function discover(connection: Connection): Promise<Description | undefined> {
  try {
    const result = (await connection.request(ownCall('server/discover', {}))).parse();
    const versions = result.supportedVersions;
    if (!Array.isArray(versions) || !versions.includes(MODERN_VERSION)) return undefined;
    return describe(MODERN_VERSION, result, objectAt(result, '_meta')?.[META.serverInfo] ?? result.serverInfo);
  } catch (error) {
    if (isConclusive(error) || connection.failure) throw error;
    return undefined;
  }
}

/** What a legacy handshake says of the client. */
export type Greeting = Pick<Client, 'capabilities' | 'info'>;

/** Older servers refuse a field or a revision that they do not know, so each offer is plainer than the one before. */
function offersOf({ capabilities, info: clientInfo = CORTEX_INFO }: Greeting): JsonObject[] {
  const { elicitation, sampling, roots } = capabilities;
  const plain = LEGACY_VERSIONS.map((protocolVersion) => {
    const bare = {
      elicitation: elicitation && protocolVersion >= '2025-06-18' ? {} : undefined,
      sampling: sampling && {},
    };
    return { protocolVersion, capabilities: { ...bare, roots }, clientInfo };
  });
  return [{ protocolVersion: NEWEST_LEGACY_VERSION, capabilities, clientInfo }, ...plain];
}

/** Whether the server read the offer and turned it down, with a JSON-RPC error or an HTTP status. */
const isRefusal = (error: unknown): boolean =>
  !(error instanceof UpstreamFailure) || error.reason === 'SessionExpired' || error.reason === 'HttpError';

async function firstAccepted(connection: Connection, offers: JsonObject[]): Promise<JsonObject> {
  let first: unknown;
  for (const offer of offers) {
    try {
      return (await connection.request(ownCall('initialize', offer))).parse();
    } catch (error) {
      first ??= error;
      if (!isRefusal(error)) break;
      // A refusal may have come with a session id, which the next offer must not carry.
      connection.transport.forgetSession?.();
    }
  }
  throw first;
}

/** The legacy handshake, which declares the client's capabilities once for the whole session. */
export async function initialize(connection: Connection, greeting: Greeting): Promise<Description> {
  connection.version = undefined;
  const result = await firstAccepted(connection, offersOf(greeting));
  const version = String(result.protocolVersion);
  if (!LEGACY_VERSIONS.includes(version)) {
    throw new RpcError(CODE.unsupportedVersion, `it speaks revision ${quoted(version)}, which Cortex does not`);
  }
  connection.version = version;
  await Promise.race([connection.notify({ method: 'notifications/initialized', params: {} }), connection.ended]);
  if (connection.failure) throw connection.failure;
  return describe(version, result, result.serverInfo);
}

/** Tries the modern handshake, and then the legacy one. */
export async function negotiate(connection: Connection, greeting: Greeting): Promise<Description> {
  const discovered = discover(connection);
  const modern = await Promise.race([discovered, sleep(SILENCE_MS, undefined, { ref: false })]);
  if (modern) return modern;
  try {
    return await initialize(connection, greeting);
  } catch (error) {
    const late = await discovered;
    if (!late) throw error;
    connection.version = MODERN_VERSION;
    return late;
  }
}
