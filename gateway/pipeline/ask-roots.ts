// Asks a call's client for its roots, on Cortex's own account.
import { isObject } from '../../json/exact.ts';
import type { Call } from '../../mcp/protocol/call.ts';
import { Cancellation } from '../../mcp/protocol/cancellation.ts';

/** A client answers this without its user, so one that takes longer is not going to. */
const ROOTS_MS = 5000;
const MAX_ROOTS_LENGTH = 65_536;

export function rootsIn(answer: unknown): unknown[] {
  const roots: unknown[] = isObject(answer) && Array.isArray(answer.roots) ? answer.roots : [];
  return JSON.stringify(roots).length > MAX_ROOTS_LENGTH ? [] : roots;
}

export async function askForRoots({ ask, cancellation }: Call): Promise<unknown[]> {
  const withdrawn = new Cancellation();
  cancellation.on(() => withdrawn.cancel());
  using _timer = setTimeout(() => withdrawn.cancel(), ROOTS_MS);
  const asking = ask?.({ method: 'roots/list', params: {} }, withdrawn) ?? Promise.resolve();
  const answer = await withdrawn.race(asking).catch(() => undefined);
  if (cancellation.reason) throw cancellation.reason;
  return rootsIn(answer);
}
