// Explains why a program has not answered its handshake.
import { setTimeout as sleep } from 'node:timers/promises';
import { UpstreamFailure } from '../../failure.ts';
import { pendingConnections } from './pending-connections.ts';
import type { ProcessGroup } from './process-group.ts';

const LOOK_MS = 5000;
/** A host that is merely slow has answered long before this many looks. */
const LOOKS_BEFORE_GIVING_UP = 4;

function unreachable(message: string, peers: string[], { lastOutput }: ProcessGroup): UpstreamFailure {
  const detail = [`no answer comes from ${peers.join(', ')}`, lastOutput].filter(Boolean).join('\n');
  return new UpstreamFailure('Unreachable', message, { detail });
}

/** `message` says that the time is up. */
export async function explainSilence(group: ProcessGroup, message: string): Promise<UpstreamFailure> {
  const { peers } = await pendingConnections(group.child.pid);
  if (peers.length > 0) return unreachable(message, peers, group);
  return new UpstreamFailure('Timeout', message, { detail: group.lastOutput || undefined });
}

/**
 * npm waits seven minutes for a registry that does not answer, says nothing meanwhile, and has no setting to shorten
 * that. Once npx has started another process it is left alone, since a server may do without a host.
 */
export async function stalledInstall(group: ProcessGroup): Promise<UpstreamFailure | undefined> {
  for (let looks = 0; ;) {
    await sleep(LOOK_MS, undefined, { ref: false });
    const { processes, peers } = await pendingConnections(group.child.pid);
    if (processes !== 1) return undefined;
    looks = peers.length > 0 ? looks + 1 : 0;
    if (looks === LOOKS_BEFORE_GIVING_UP) return unreachable('npx cannot reach its registry', peers, group);
  }
}
