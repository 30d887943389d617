// Sends a call on a session of the best pool, and sends it again only when that is safe.
import { RawObject } from '../../json/raw.ts';
import { backoffMs, failuresAfter } from '../../net/backoff.ts';
import type { Call } from '../protocol/call.ts';
import { methodOf } from '../protocol/methods.ts';
import { UpstreamFailure } from './failure.ts';
import type { Balancer, RoutingMode } from './pool/balancer.ts';
import type { SessionPool } from './pool/session-pool.ts';
import type { Session } from './session/session.ts';

const MAX_TRIES = 3;
/** These faults end one session, so a new session of the same pool may well work. */
const SESSION_FAULTS = ['SessionExpired', 'ConnectionLost', 'ProcessExited'];

/** A tool may have acted before its connection broke, so only a method that merely reads is repeated in doubt. */
const mayRepeat = (call: Call, error: unknown): error is UpstreamFailure =>
  error instanceof UpstreamFailure && (error.unexecuted || (error.sessionLost && !!methodOf(call.method).repeatable));

const expired = (error: unknown, session: Session | undefined): boolean =>
  error instanceof UpstreamFailure && error.reason === 'SessionExpired' && session?.stateful === true;

export async function sendWithRetries<T>(
  balancer: Balancer,
  mode: RoutingMode,
  call: Call,
  send: (session: Session) => Promise<T>,
): Promise<T> {
  const avoided: SessionPool[] = [];
  let failure: unknown;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    if (balancer.direct.size === 0) await call.cancellation.race(balancer.awaitEndpoints());
    const pool = balancer.poolsFor(call, mode).find((one) => !avoided.includes(one));
    if (!pool) break;
    const reused = pool.current(call);
    let session = reused;
    try {
      session ??= await call.cancellation.race(pool.acquire(call));
      return await send(session);
    } catch (error) {
      if (!mayRepeat(call, error)) throw error;
      // A new session has had no time to expire. The server refused for its own reasons, and the tool may have run.
      if (expired(error, session) && (!reused || expired(failure, session))) throw error;
      if (!SESSION_FAULTS.includes(error.reason)) avoided.push(pool);
      failure = error;
    }
  }
  throw failure;
}

/** Resolves once the server has the subscription, and renews it on each new session until the call is cancelled. */
export function subscribe(balancer: Balancer, mode: RoutingMode, call: Call): Promise<RawObject> {
  const first = Promise.withResolvers<RawObject>();
  let acknowledged = false;
  const onAcknowledged = (): void => {
    acknowledged = true;
    first.resolve(RawObject.empty);
  };
  const send = (session: Session): Promise<void> => session.subscribe(call, onAcknowledged);
  const renew = async (): Promise<void> => {
    for (let failures = 0; !balancer.stopped;) {
      const startedAt = Date.now();
      await sendWithRetries(balancer, mode, call, send).catch((error: unknown) => {
        if (!acknowledged) throw error;
      });
      failures = failuresAfter(failures, startedAt);
      await call.cancellation.sleep(backoffMs(failures));
    }
  };
  renew().catch(first.reject);
  return call.cancellation.race(first.promise);
}
