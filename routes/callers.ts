// How Cortex's own processes, and servers, are told which workspace a call is made for.
import type { IncomingHttpHeaders } from 'node:http';

export const WORKSPACE_HEADER = 'x-cortex-workspace';

/** A client that has no session names its window in this header. */
export const CLIENT_HEADER = 'x-cortex-client';

/** What an error calls the holder of a quota. mcp/ knows only a key. */
export const QUOTA_HOLDER = 'This workspace';

/** Only for a caller that has shown Cortex's own credential. The name is empty when none was sent. */
export const workspaceIn = (headers: IncomingHttpHeaders): string =>
  String(headers[WORKSPACE_HEADER] ?? '').slice(0, 253);
