// This replica's latest calls, within a bound of memory. Under `cortex dev` their arguments and answers are kept too.
import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { byteLengthOf, type Part } from '../../json/parts.ts';
import { RawObject } from '../../json/raw.ts';
import { encodeParams } from '../../mcp/protocol/encode.ts';
import { RpcError } from '../../mcp/protocol/errors.ts';
import { methodOf } from '../../mcp/protocol/methods.ts';
import type { Person } from '../../routes/person.ts';
import type { WorkspaceRoute } from '../../routes/table.ts';
import type { CallRecord } from '../../telemetry/calls.ts';
import type { Filter } from '../pipeline/context.ts';
import type { CallDetail, CallFilter, CallSummary, Payload } from './shapes.ts';

const KEPT_CALLS = 1000;
export const SHOWN_CALLS = 200;
const PAYLOAD_BYTES = 64 * 1024;
const ALL_PAYLOAD_BYTES = 32 * 1024 * 1024;
/** A call's id is this and a count, so that no two replicas give the same one. */
const PREFIX = randomBytes(4).toString('hex');

interface Entry {
  number: number;
  at: number;
  /** See `callerOf`. */
  caller: string;
  /** The record of a running call. An ended one is JSON, since a field may be a slice that keeps a large string alive. */
  state: CallRecord | string;
}

/** Whose calls someone may see: a person's in all their workspaces, or those of one workspace's token. */
export const callerOf = (person: Person | undefined, workspace: WorkspaceRoute | undefined): string =>
  person?.id ?? `token of ${workspace?.name} ${workspace?.uid}`;

function payloadOf(parts: Part[]): Payload {
  const heads = parts.map((part) => (typeof part === 'string' ? Buffer.from(part.slice(0, PAYLOAD_BYTES)) : part));
  const bytes = byteLengthOf(parts);
  return { text: Buffer.concat(heads, Math.min(bytes, PAYLOAD_BYTES)).toString(), isCut: bytes > PAYLOAD_BYTES };
}

/** A cause may hold what a shared process has printed for others, so only someone who sees all calls gets it. */
function summaryOf({ number, at, state }: Entry, caller: string | undefined): CallSummary {
  const fields = (typeof state === 'string' ? JSON.parse(state) : state.fields) as CallSummary;
  return { ...fields, cause: caller === undefined ? fields.cause : undefined, id: `${PREFIX}-${number}`, at };
}

function matches(call: CallSummary, { server, outcome, text = '' }: CallFilter): boolean {
  const kind = call.outcome === 'ok' || call.outcome === 'denied' ? call.outcome : call.outcome && 'failed';
  const words = [`${call.server}_${call.tool ?? call.prompt}`, call.person, call.workspace, call.client].join('\n');
  return (
    (!server || call.server === server) &&
    (!outcome || kind === outcome) &&
    words.toLowerCase().includes(text.toLowerCase())
  );
}

export class RecentCalls {
  /** Of all calls so far. */
  count = 0;
  readonly #ring: Entry[] = [];
  readonly #payloads: LRUCache<number, Omit<CallDetail, 'call'>> | undefined;

  constructor({ withPayloads }: { withPayloads: boolean }) {
    const sizeCalculation = (one: Omit<CallDetail, 'call'>): number =>
      2 * (100 + (one.arguments?.text.length ?? 0) + (one.answer?.text.length ?? 0));
    this.#payloads = withPayloads
      ? new LRUCache({ max: KEPT_CALLS, maxSize: ALL_PAYLOAD_BYTES, sizeCalculation })
      : undefined;
  }

  /** Stands before `audit`, so that it reads a record which has ended. Lists and polls would crowd out the rest. */
  readonly filter: Filter = (context, next) => {
    const { call, principal, granted } = context;
    if (!methodOf(call.method).mayAsk) return next();
    const [number, payloads] = [this.count++, this.#payloads];
    const given = payloads && payloadOf([encodeParams(call.params)]);
    const answer = next();
    const caller = callerOf(principal.person, granted.workspace);
    const entry: Entry = (this.#ring[number % KEPT_CALLS] = { number, at: Date.now(), caller, state: context.record });
    payloads?.set(number, { arguments: given });
    const ended = (outcome: unknown): void => {
      entry.state = JSON.stringify(context.record.fields);
      payloads?.set(number, {
        arguments: given,
        answer: payloadOf(outcome instanceof RawObject ? outcome.parts() : [JSON.stringify(RpcError.from(outcome))]),
      });
    };
    answer.then(ended, ended);
    return answer;
  };

  /** Newest first. With no `caller`, those of everyone. */
  list(caller: string | undefined, filter: CallFilter): CallSummary[] {
    const entries = this.#ring.filter((entry) => caller === undefined || entry.caller === caller);
    const newest = entries.sort((a, b) => b.number - a.number).values();
    return newest
      .map((entry) => summaryOf(entry, caller))
      .filter((call) => matches(call, filter))
      .take(SHOWN_CALLS)
      .toArray();
  }

  detail(caller: string | undefined, id: string): CallDetail | undefined {
    const entry = this.#ring.find(({ number }) => id === `${PREFIX}-${number}`);
    if (!entry || (caller !== undefined && entry.caller !== caller)) return undefined;
    return { call: summaryOf(entry, caller), ...this.#payloads?.peek(entry.number) };
  }
}
