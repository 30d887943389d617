// Refuses tool calls past a workspace's `rateLimit.callsPerMinute`, which its token and each of its people have apart.
import { hash } from 'node:crypto';
import { isObject, type JsonObject } from '../../../json/exact.ts';
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import { LIMITS } from '../../../mcp/protocol/limits.ts';
import { isToolCall } from '../../../mcp/protocol/methods.ts';
import { groupOf } from '../../../mcp/protocol/owner.ts';
import type { RouteTable } from '../../../routes/table.ts';
import type { Filter } from '../context.ts';

const MINUTE_MS = 60_000;

/** A call that ended with `input_required`, and has been counted already. */
interface Unfinished {
  digest: string;
  rounds: number;
  expiresAt: number;
}

/** What a request must repeat to continue a call. With no state, only an answer tells it from the same call made anew. */
function digestOf(server: string, params: JsonObject, state: unknown, questions: unknown): string | undefined {
  const keys = isObject(questions) ? Object.keys(questions).sort() : [];
  if (typeof state !== 'string' && keys.length === 0) return undefined;
  const link = typeof state === 'string' ? state : keys;
  return hash('sha256', JSON.stringify([server, params.name, params.arguments ?? {}, link]));
}

/** One caller's bucket, which holds a minute's calls and refills evenly. */
interface Bucket {
  /** When the bucket will be full again. */
  fullAt: number;
  /** Oldest first. */
  unfinished: Unfinished[];
}

function count(bucket: Bucket, caller: string, callsPerMinute: number): void {
  const now = performance.now();
  const owed = Math.max(bucket.fullAt - now, 0) + MINUTE_MS / callsPerMinute;
  if (owed <= MINUTE_MS) return void (bucket.fullAt = now + owed);
  const retryAfterMs = Math.ceil(owed - MINUTE_MS);
  const message = `${caller} is over its limit of ${callsPerMinute} tool calls a minute; try again in ${Math.ceil(retryAfterMs / 1000)}s`;
  throw new RpcError(CODE.rateLimited, message, { retryAfterMs });
}

/** Returns how many rounds the call has had, which is none for a new one. */
function resume({ unfinished }: Bucket, digest: string | undefined): number {
  const at = digest ? unfinished.findIndex((call) => call.digest === digest && call.expiresAt > performance.now()) : -1;
  return at < 0 ? 0 : (unfinished.splice(at, 1)[0]?.rounds ?? 0);
}

export class RateLimits {
  readonly #buckets = new Map<string, Bucket>();

  /** The request that continues a call is free once, and only here, since another replica cannot know that it is the first. */
  readonly filter: Filter = (context, next) => {
    const { name, callsPerMinute } = context.granted.workspace;
    const limited = callsPerMinute !== undefined && context.backend.route && isToolCall(context.call);
    if (!limited || context.call.dryRun) return next();
    const [server, { params }] = [context.backend.name, context.call];
    const bucket = this.#buckets.getOrInsert(context.granted.caller, { fullAt: 0, unfinished: [] });
    const rounds = resume(bucket, digestOf(server, params, params.requestState, params.inputResponses));
    if (rounds === 0)
      count(bucket, `${context.principal.person ? 'Your login at workspace' : 'Workspace'} "${name}"`, callsPerMinute);
    return next().then((result) => {
      // Rounds are limited, because a server that never stops asking would otherwise be free to call for ever.
      if (rounds >= LIMITS.questionRounds || result.get('resultType') !== 'input_required') return result;
      const digest = digestOf(server, params, result.get('requestState'), result.get('inputRequests'));
      if (digest)
        bucket.unfinished.push({ digest, rounds: rounds + 1, expiresAt: performance.now() + LIMITS.answerMs });
      if (bucket.unfinished.length > LIMITS.calls.each) bucket.unfinished.shift();
      return result;
    });
  };

  /** Drops the buckets of workspaces that were deleted. */
  update({ workspaces, unrouted = [] }: RouteTable): void {
    const existing = new Set([...workspaces.map(({ name }) => name), ...unrouted]);
    for (const name of this.#buckets.keys()) if (!existing.has(groupOf(name))) this.#buckets.delete(name);
  }
}
