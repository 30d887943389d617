// The requests that a connection has sent and that have no reply yet.
import type { JsonObject } from '../../json/exact.ts';
import type { RawObject } from '../../json/raw.ts';
import type { Call } from '../call.ts';
import type { RpcError } from '../errors.ts';
import type { Sending } from './transport.ts';

export interface Pending {
  id: number;
  call: Call;
  sentAt: number;
  sending: Sending;
  openQuestions: number;
  /** Set when the server asked for something that this caller cannot give. */
  lacked?: JsonObject;
  settle(outcome: RawObject | RpcError): void;
}

/** Calls sent this close together count as simultaneous. */
const BURST_MS = 200;

/**
 * Over stdio a question or a log line does not say which call caused it. The likeliest is the latest; among
 * simultaneous ones, the first that is not already waiting for an answer. Use it only among one workspace's calls.
 */
export function likeliestCause(pending: Pending[], suits: (call: Call) => boolean): Pending | undefined {
  const callers = pending.filter(({ call }) => call.ask);
  const suited = callers.filter(({ call }) => suits(call));
  const candidates = suited.length > 0 ? suited : callers;
  const latest = candidates.at(-1)?.sentAt ?? 0;
  const burst = candidates.filter(({ sentAt }) => latest - sentAt <= BURST_MS);
  return burst.find(({ openQuestions }) => openQuestions === 0) ?? burst.at(-1);
}
