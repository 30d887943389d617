import { hash } from 'node:crypto';
import { isObject, type JsonObject } from '../../../json/exact.ts';
import type { RawObject } from '../../../json/raw.ts';
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import { LIMITS } from '../../../mcp/protocol/limits.ts';
import type { WorkspaceRoute } from '../../../routes/table.ts';

const MINUTE_MS = 60_000;

/** One request of a tool call. */
export interface Round {
  ended(result: RawObject): void;
}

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

/**
 * A bucket for each workspace that holds a minute's calls and refills evenly. The request that continues a call is no
 * new call. It is free once, and only here: another replica cannot know that it is the first, and counts it.
 */
export class RateLimits {
  /** When each bucket will be full again. */
  readonly #fullAt = new Map<string, number>();
  /** Of each workspace, oldest first. */
  readonly #unfinished = new Map<string, Unfinished[]>();

  /** Counts the call, or throws the refusal. `params` have the server's own name for the tool. */
  take({ name, callsPerMinute }: WorkspaceRoute, server: string, params: JsonObject): Round | undefined {
    if (callsPerMinute === undefined) return undefined;
    const rounds = this.#resume(name, digestOf(server, params, params.requestState, params.inputResponses));
    if (rounds === 0) this.#count(name, callsPerMinute);
    return {
      ended: (result) => {
        // A server that never stops asking would otherwise be free to call for ever.
        if (rounds >= LIMITS.questionRounds || result.get('resultType') !== 'input_required') return;
        const digest = digestOf(server, params, result.get('requestState'), result.get('inputRequests'));
        if (digest)
          this.#remember(name, { digest, rounds: rounds + 1, expiresAt: performance.now() + LIMITS.answerMs });
      },
    };
  }

  #count(workspace: string, callsPerMinute: number): void {
    const now = performance.now();
    const owed = Math.max((this.#fullAt.get(workspace) ?? 0) - now, 0) + MINUTE_MS / callsPerMinute;
    if (owed <= MINUTE_MS) return void this.#fullAt.set(workspace, now + owed);
    const retryAfterMs = Math.ceil(owed - MINUTE_MS);
    const message = `Workspace "${workspace}" is over its limit of ${callsPerMinute} tool calls a minute; try again in ${Math.ceil(retryAfterMs / 1000)}s`;
    throw new RpcError(CODE.rateLimited, message, { retryAfterMs });
  }

  #remember(workspace: string, call: Unfinished): void {
    const calls = this.#unfinished.getOrInsert(workspace, []);
    if (calls.push(call) > LIMITS.calls.workspace) calls.shift();
  }

  /** Returns how many rounds the call has had, which is none for a new one. */
  #resume(workspace: string, digest: string | undefined): number {
    if (!digest) return 0;
    const [calls, now] = [this.#unfinished.get(workspace) ?? [], performance.now()];
    const at = calls.findIndex((call) => call.digest === digest && call.expiresAt > now);
    return at < 0 ? 0 : (calls.splice(at, 1)[0]?.rounds ?? 0);
  }
}
