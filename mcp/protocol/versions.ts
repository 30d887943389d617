// The revisions of MCP, in two eras: legacy ones have a handshake and sessions, and the modern one has neither.

export const MODERN_VERSION = '2026-07-28';
export const NEWEST_LEGACY_VERSION = '2025-11-25';
export const LEGACY_VERSIONS: readonly string[] = [NEWEST_LEGACY_VERSION, '2025-06-18', '2025-03-26', '2024-11-05'];
export const ALL_VERSIONS: readonly string[] = [MODERN_VERSION, ...LEGACY_VERSIONS];

export const META = {
  version: 'io.modelcontextprotocol/protocolVersion',
  capabilities: 'io.modelcontextprotocol/clientCapabilities',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  logLevel: 'io.modelcontextprotocol/logLevel',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  subscription: 'io.modelcontextprotocol/subscriptionId',
} as const;

export const EXTENSION = { apps: 'io.modelcontextprotocol/ui', tasks: 'io.modelcontextprotocol/tasks' } as const;

/**
 * What Cortex adds between two of its own processes. A relay serves one upstream, and keeps a session for each
 * owner: the adapter, or another gateway replica.
 */
export const RELAY = {
  /** The experimental capability that marks a relay. It holds the revision of the server behind it. */
  capability: 'dev.cortex/relay',
  /** The listen filter that asks for the events of every owner. */
  everyone: 'dev.cortex/everyone',
  /** The `_meta` key that says whose event this is. */
  owner: 'dev.cortex/owner',
  /** The `_meta` key of a cancellation that names a suspended call by its state. */
  suspended: 'dev.cortex/requestState',
  /** The event that says which session serves an owner now. */
  session: 'notifications/dev.cortex/session',
  /** The request that ends the session of an owner that was deleted. */
  release: 'dev.cortex/release',
  /** Tells the other replicas that a legacy session has started a task. */
  task: 'notifications/dev.cortex/task',
  /** The `_meta` key that carries the roots of a call. */
  roots: 'dev.cortex/roots',
  /** The `_meta` key of a list that says which entries the relay mended or left out. */
  notes: 'dev.cortex/notes',
  /** The `_meta` key that carries the identity of a call. */
  identity: 'dev.cortex/identity',
  /** The headers that carry these fields of a call. */
  headers: {
    ownerUid: 'x-cortex-owner-uid',
    member: 'x-cortex-member',
    window: 'x-cortex-window',
    clientId: 'x-cortex-client',
    clientVersion: 'x-cortex-client-version',
    lastSession: 'x-cortex-last-session',
  },
} as const;
