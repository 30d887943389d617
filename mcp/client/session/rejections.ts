// Finds out what a rejection was about, by trying harmless requests. A server's words are never read for this.
import { ownCall, type Call, type Description } from '../../protocol/call.ts';
import { LISTS } from '../../protocol/lists.ts';
import { Connection } from './connection.ts';
import { initialize } from './handshake.ts';
import { Rejection } from '../transport/http/status.ts';

/** `server` means that a new session would fare no better, as with a bad credential or an outage. */
export type Cause = 'request' | 'session' | 'server';

interface Rejected {
  connection: Connection;
  description: Description;
}

/** A request that has worked before. */
function probeOf({ capabilities }: Description, { owner, cancellation }: Call): Call {
  const listed = Object.values(LISTS).find(({ capability }) => capabilities[capability]);
  return ownCall(listed?.method ?? 'ping', {}, { owner, cancellation });
}

/** The handshake alone would prove nothing, since some servers let anyone shake hands. */
async function worksInNewSession({ transport }: Connection, probe: Call): Promise<boolean> {
  const dial = transport.another?.bind(transport);
  if (!dial || !transport.stateful) return false;
  const trial = new Connection(dial, probe.owner);
  const tried = initialize(trial, { capabilities: {} }).then(() => trial.request(probe));
  const [{ status }] = await Promise.allSettled([probe.cancellation.race(tried)]);
  await trial.close();
  return status === 'fulfilled';
}

export async function causeOf(rejection: Rejection, call: Call, { connection, description }: Rejected): Promise<Cause> {
  const { status, answer, reason } = rejection;
  const probe = probeOf(description, call);
  const outcome = await connection.request(probe).catch((error: unknown) => error);
  if (!(outcome instanceof Rejection && outcome.status === status && outcome.answer.code === answer.code))
    return 'request';
  return reason === 'SessionExpired' || (await worksInNewSession(connection, probe)) ? 'session' : 'server';
}
