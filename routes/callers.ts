// How Cortex's own processes, and servers, are told which workspace a call is made for.
import type { IncomingHttpHeaders } from 'node:http';
import { unescape } from 'node:querystring';

export const WORKSPACE_HEADER = 'x-cortex-workspace';

/** A client that has no session names its window in this header. */
export const CLIENT_HEADER = 'x-cortex-client';

/** `cortex stdio` names its window's folder in this header, percent-encoded. */
export const PROJECT_HEADER = 'x-cortex-project';

/** A gateway's answers to /healthz have this header, which tells it from another program on its port. */
export const GATEWAY_MARK = 'x-cortex-gateway';

export function projectIn(headers: IncomingHttpHeaders): string | undefined {
  const given = headers[PROJECT_HEADER];
  return given ? unescape(String(given)) : undefined;
}

/** What an error calls the holder of a quota. mcp/ knows only a key. */
export const QUOTA_HOLDER = 'This workspace';

/** Only for a caller that has shown Cortex's own credential. The name is empty when none was sent. */
export const workspaceIn = (headers: IncomingHttpHeaders): string =>
  String(headers[WORKSPACE_HEADER] ?? '').slice(0, 253);
