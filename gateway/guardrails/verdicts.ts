import type { JsonObject } from '../../json/exact.ts';
import type { Cancellation } from '../../mcp/protocol/cancellation.ts';
import type { ServerRoute, WorkspaceRoute } from '../../routes/table.ts';

/** Whose rules a message is judged by, and on whose share of the queues. */
export interface Source {
  route: ServerRoute;
  workspace: WorkspaceRoute;
  traceparent?: string;
  /** A check that still waits for its turn is given up with the call. */
  cancellation?: Cancellation;
}

/** Pass the same object to `request` and to `response`: processors' metadata is kept by it. */
export interface Check extends Source {
  method: string;
  /** From `parseExact`, with the server's own name for the tool, and no `_meta`. */
  params: JsonObject;
}

/** Names are in lower case, and none is in both. */
export interface HeaderChanges {
  set: Record<string, string>;
  remove: string[];
}

/** `by` names the rule or the processor, for the audit line. `message` may quote arguments, so it is not for logs. */
export type Refusal =
  { kind: 'denied'; by: string; message: string; data?: unknown } | { kind: 'failed'; by: string; message: string };

/** `params` and `result` are set only when they were changed, and `by` says what changed them. */
export type RequestVerdict = { kind: 'pass'; params?: JsonObject; headers?: HeaderChanges; by?: string } | Refusal;
export type ResponseVerdict = { kind: 'pass'; result?: Buffer; by?: string } | Refusal;
