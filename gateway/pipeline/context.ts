// What every filter and backend is given for one call.
import { RawObject } from '../../json/raw.ts';
import type { Call } from '../../mcp/protocol/call.ts';
import type { Match } from '../../routes/rules/rules.ts';
import type { CallRecord } from '../../telemetry/calls.ts';
import type { Principal } from '../auth/principal.ts';
import type { Backend } from '../backends/backend.ts';
import type { CombinedCatalogue } from '../catalogue/combined.ts';
import type { GrantedCatalogue } from '../catalogue/granted.ts';
import type { Links } from '../catalogue/links.ts';
import type { Subject } from './subject.ts';

export interface CallContext {
  readonly principal: Principal;
  /** What the principal may see and use at the endpoint that was called. */
  readonly combined: CombinedCatalogue;
  /** The part of that which belongs to the workspace that this call acts as. */
  readonly granted: GrantedCatalogue;
  /** This copy is the chain's own, so a filter may set its fields for those that follow. */
  readonly call: Call;
  /** Sends another call through the whole chain, as the same principal. */
  readonly invoke: (call: Call) => Promise<RawObject>;
  readonly links: Links;
  /** Set by the filter `bareNames` for a request about a resource: its URI as the caller wrote it. */
  askedUri?: string;
  /** Set by the filter `audit`. */
  record: CallRecord;
  /** Set by the filter `sealTasks` for a request about a task: the name under which its tool was called. */
  toolOfTask?: string;
  /** Set with `toolOfTask`: whose process or session has the task. */
  ownerOfTask?: string;
  /** Set by the filter `deadline`. The server's timeout does not run during `work`, and starts anew after it. */
  outsideDeadline?: <T>(work: () => Promise<T>) => Promise<T>;
  /** Set by the filter `guardrails`: the rules that want this call approved first. */
  asks?: Match[];
  /** Set by the filter `route`. */
  backend: Backend;
  /** Set by the filter `route`. The filter `resolve` gives it the backend's own name. */
  subject: Subject;
}

export type Next = () => Promise<RawObject>;

/** A filter answers the call itself, or calls `next` once and may change what that gives. It throws an RpcError to refuse. */
export type Filter = (context: CallContext, next: Next) => Promise<RawObject>;

/** `last` answers the call once it has passed every filter. */
export function runFilters(filters: Filter[], context: CallContext, last: Next): Promise<RawObject> {
  const runFrom = (at: number): Promise<RawObject> => filters[at]?.(context, () => runFrom(at + 1)) ?? last();
  return runFrom(0);
}

/** A tool's failure as a result, which a model can read and act on. */
export const toolError = (text: string): RawObject =>
  RawObject.of({ content: [{ type: 'text', text }], isError: true });
