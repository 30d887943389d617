// What each gateway replica tells the operator: one JSON line for each change, on GET /state of its internal port.
import { gunzipSync, gzipSync } from 'node:zlib';

export const GATEWAY = { service: 'agentgateway', port: 8080, internalPort: 9090, statePath: '/state' } as const;

/** An idle feed sends an empty line this often, so that a dead connection shows. */
export const STATE_HEARTBEAT_MS = 5000;

export interface ServerState {
  name: string;
  /** The revision of the route that this replica runs on. */
  revision: string;
  /** Repeats the route's flag. Once every replica reports `asleep` with nothing in flight, the pods can go. */
  asleep: boolean;
  /** Whether the last handshake and listing worked. */
  health: 'connecting' | 'ready' | 'failing';
  /** With `failing`: a condition reason, such as NoEndpoints, Unreachable, Unauthorized, NotMcp or ProcessExited. */
  reason?: string;
  /** May quote the server, such as its last lines of stderr, so mask Secret values before showing it. */
  message?: string;
  /** With `ready`: each caller has to log in to the server, which may have refused even the handshake. */
  awaitsLogin?: true;
  /** Addresses of the pods that answered the handshake. */
  endpoints: string[];
  protocolVersion?: string;
  serverInfo?: { name: string; version: string };
  tools?: number;
  toolsDigest?: string;
  /** The pin that approves all of the server's text. It begins with `toolsDigest`. A replica of 0.1.0 reports none. */
  pin?: string;
  /** The first few entries that were mended or left out. Like `message`, this may quote the server. */
  mended?: string;
  /** Changes when, and only when, the catalogue does. It is equal on all replicas. */
  catalogueDigest?: string;
  /** Milliseconds from the end of the server's last call on this replica to this line. Absent if no call has ended. */
  idleMs?: number;
  /** Whether calls are running or subscriptions are open. A change to false is reported up to a second late. */
  busy: boolean;
  /** Whether calls are held until the server wakes. */
  waiting: boolean;
  /** Set for a while after a caller was refused a process. `workspace` is set if that was in a workspace's own pod. */
  full?: { limit: 'memory' | 'processes'; workspace?: string };
}

export type StateLine =
  /** `catalogue` comes with a server's first line and whenever its digest changes: the value to store. */
  | { type: 'server'; state: ServerState; catalogue?: string }
  | { type: 'removed'; name: string }
  /** The hash of the table that this replica now runs on. The first such line ends the opening snapshot. */
  | { type: 'table'; digest: string };

/** The operator keeps each catalogue in a ConfigMap `mcp-<server>`, labelled with the server's name. */
export const CATALOGUE_STORE = { label: 'cortex.dev/catalogue', key: 'catalogue.json.gz' } as const;

export function packCatalogue(json: string): string {
  return gzipSync(json).toString('base64');
}

export function unpackCatalogue(base64: string): string {
  return gunzipSync(Buffer.from(base64, 'base64')).toString();
}
