// Waits for the granted servers that have not been read yet, since many agents ask for their tools only once.
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '../../mcp/protocol/limits.ts';
import type { GrantedCatalogue } from './granted.ts';

/** By workspace. An agent's handshake and lists count against one timeout of its own, so they share one wait. */
const waits = new WeakMap<Promise<void>, Map<string, Promise<void>>>();

function waitFor(starting: Promise<void>, workspace: string): Promise<void> {
  const wait = (): Promise<void> => Promise.race([starting, sleep(LIMITS.firstReadMs, undefined, { ref: false })]);
  return waits.getOrInsertComputed(starting, () => new Map()).getOrInsertComputed(workspace, wait);
}

/** Undefined when there is nothing to wait for. */
export function firstRead(granted: GrantedCatalogue): Promise<unknown> | undefined {
  const pending = granted.starting().map((starting) => waitFor(starting, granted.workspace.name));
  return pending.length > 0 ? Promise.all(pending) : undefined;
}
