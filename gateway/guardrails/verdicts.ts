// What the gateway gives the guardrails to check, and the verdicts that they return.
import type { JsonObject } from '../../json/exact.ts';
import type { Cancellation } from '../../mcp/protocol/cancellation.ts';
import type { Person } from '../../routes/person.ts';
import type { Match } from '../../routes/rules/rules.ts';
import type { ServerRoute, WorkspaceRoute } from '../../routes/table.ts';

/** The server whose rules apply to a message, and the workspace whose share of the queues the check uses. */
export interface Source {
  route: ServerRoute;
  workspace: WorkspaceRoute;
  traceparent?: string;
  /** Cancelling the call drops a check that is still queued. */
  cancellation?: Cancellation;
}

/** Pass the same object to `request` and to `response`, because that object is the key to processors' metadata. */
export interface Check extends Source {
  method: string;
  person?: Person;
  /** Gives the definition of the tool that has this name at the server. A processor may have changed the name. */
  toolNamed?: (name: string) => JsonObject | undefined;
  /** Params from `parseExact`, with the server's own name for the tool, and no `_meta`. */
  params: JsonObject;
}

/** Names are in lower case, and no name is both set and removed. */
export interface HeaderChanges {
  set: Record<string, string>;
  remove: string[];
}

/** `by` names the rule or the processor, for the audit line. `message` may quote arguments, so it is not for logs. */
export type Denial =
  { kind: 'denied'; by: string; message: string; data?: unknown } | { kind: 'failed'; by: string; message: string };

/** `params` and `result` are set only when they were changed, and `by` says what changed them. */
export type RequestVerdict =
  { kind: 'pass'; params?: JsonObject; headers?: HeaderChanges; by?: string; asks?: Match[] } | Denial;
export type ResponseVerdict = { kind: 'pass'; result?: Buffer; by?: string } | Denial;
