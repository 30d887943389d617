// Sending a call to one of a server's balancer, and again only when that is safe.
import { setTimeout as sleep } from 'node:timers/promises';
import { RawObject } from '../../json/raw.ts';
import type { Call } from '../protocol/call.ts';
import { methodOf } from '../protocol/methods.ts';
import type { Balancer, RoutingMode } from './pool/balancer.ts';
import { backoffMs, failuresAfter } from '../../net/backoff.ts';
import { UpstreamFailure } from './failure.ts';
import type { Session } from './session/session.ts';
import type { SessionPool } from './pool/session-pool.ts';

/** Long enough for the list of endpoints to catch up with a pod that has just become ready. */
const ENDPOINT_WAIT_MS = 3000;
const MAX_TRIES = 3;
/** After these, a new session at the same pool may well work. */
const SESSION_FAULTS = ['SessionExpired', 'ConnectionLost', 'ProcessExited'];

export async function awaitEndpoints(balancer: Balancer): Promise<void> {
  if (balancer.direct.size === 0)
    await Promise.race([balancer.arrival, sleep(ENDPOINT_WAIT_MS, undefined, { ref: false })]);
  if (balancer.direct.size === 0) throw new UpstreamFailure('NoEndpoints', 'it has no pod that is ready');
}

/** A tool may have acted before its connection broke. Every other method only reads. */
function mayRepeat(call: Call, error: unknown): error is UpstreamFailure {
  if (!(error instanceof UpstreamFailure)) return false;
  return (
    error.unexecuted ||
    (methodOf(call.method).repeatable === true && ['ConnectionLost', 'SessionExpired'].includes(error.reason))
  );
}

export interface Routing {
  balancer: Balancer;
  mode: RoutingMode;
}

export async function dispatch<T>(
  { balancer, mode }: Routing,
  call: Call,
  send: (session: Session) => Promise<T>,
): Promise<T> {
  let avoided: SessionPool[] = [];
  let failure: unknown;
  let expiredBefore = false;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    if (balancer.direct.size === 0) await call.cancellation.race(awaitEndpoints(balancer));
    const pool = balancer.for(call.owner ?? '', mode).find((one) => !avoided.includes(one));
    if (!pool) break;
    const reused = pool.current(call.owner);
    let session = reused;
    try {
      session ??= await call.cancellation.race(pool.acquire(call.owner, call.ownerUid));
      return await send(session);
    } catch (error) {
      if (!mayRepeat(call, error)) throw error;
      if (error.reason === 'SessionExpired' && session?.connection.transport.stateful) {
        // A new session has had no time to expire. The server refused for its own reasons, and the tool may have run.
        if (!reused || expiredBefore) throw error;
        expiredBefore = true;
      }
      if (!SESSION_FAULTS.includes(error.reason)) avoided = [...avoided, pool];
      failure = error;
    }
  }
  throw failure;
}

/** Answers once the subscription stands, and renews it on each new session until the call is cancelled. */
export function subscribe(routing: Routing, call: Call, over: () => boolean): Promise<RawObject> {
  const first = Promise.withResolvers<RawObject>();
  let stood = false;
  const standing = (): void => {
    stood = true;
    first.resolve(RawObject.empty);
  };
  const renew = async (): Promise<void> => {
    for (let failures = 0; !over();) {
      const startedAt = Date.now();
      await dispatch(routing, call, (session) => session.subscribe(call, standing)).catch((error: unknown) => {
        if (!stood) throw error;
      });
      failures = failuresAfter(failures, startedAt);
      await call.cancellation.sleep(backoffMs(failures));
    }
  };
  renew().catch(first.reject);
  return call.cancellation.race(first.promise);
}
