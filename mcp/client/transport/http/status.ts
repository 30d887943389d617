// What an HTTP status other than success says about a request.
import { STATUS_CODES } from 'node:http';
import { CODE, RpcError } from '../../../protocol/errors.ts';
import { challengeIn, withChallenge } from '../../challenge.ts';
import { UpstreamFailure, type FailureReason } from '../../failure.ts';
import type { Response } from './exchange.ts';
import { readServerMessage } from '../parse.ts';

/** Servers refuse a request with these before they read it: for a forgotten session, or for being of the other era. */
const OF_SESSION = [400, 404, 405];
const OF_CREDENTIAL = [401, 403];

function meaningOf(status: number): [FailureReason, string] {
  if (!OF_CREDENTIAL.includes(status))
    return [OF_SESSION.includes(status) ? 'SessionExpired' : 'HttpError', `the server answered ${nameOf(status)}`];
  const refusal = `the server refused the credentials that Cortex holds for it (${nameOf(status)})`;
  return ['Unauthorized', `${refusal}; the caller's own are fine`];
}

/**
 * A status that may be about the session or the credential, and not about the request. A tool's own error can look
 * exactly the same, so the session finds out which it was before anything is sent again.
 */
export class Rejection extends UpstreamFailure {
  readonly status: number;
  /** What the caller is told if other requests still work. */
  readonly answer: RpcError;

  constructor(status: number, error: RpcError | undefined, detail: string) {
    const [reason, message] = meaningOf(status);
    super(reason, message, { detail });
    this.status = status;
    // A server may list its tools to anyone, so a bare 401 is about the credential even when one call alone gets it.
    const bare = status === 401 ? new UpstreamFailure(reason, message, { detail }) : httpError(status, detail);
    this.answer = error ?? bare;
  }
}

export const nameOf = (status: number): string => `HTTP ${status} ${STATUS_CODES[status] ?? ''}`.trim();

const httpError = (status: number, detail: string): UpstreamFailure =>
  new UpstreamFailure('HttpError', `the server answered ${nameOf(status)}`, { detail });

/** The error in a body, unless it answers another request. */
function errorIn(body: Buffer, id: number): RpcError | undefined {
  try {
    const message = readServerMessage(body);
    const ours = message.type === 'reply' && (message.id === id || !Number.isInteger(message.id));
    return ours && message.outcome instanceof RpcError ? message.outcome : undefined;
  } catch {
    return undefined;
  }
}

export const succeeded = ({ status }: Response): boolean => status < 300;

function unfollowed(status: number, location: string): UpstreamFailure {
  const place = URL.parse(location)?.origin ?? 'another path';
  return httpError(status, `it points to ${place}, where Cortex does not follow; set spec.url to the new address`);
}

/** A session gives its caller the rejection itself only if another request is rejected too, and else its answer. */
function challenged(rejection: Rejection, header: string | string[] | undefined): Rejection {
  const challenge = challengeIn(rejection.status, header);
  withChallenge(rejection.answer, challenge);
  return withChallenge(rejection, challenge && { ...challenge, general: true });
}

/** Servers answer a session that they have forgotten with almost any status: 401, 403, 410 and 500 are all in use. */
export function errorOfStatus({ status, headers, body }: Response, id: number, inSession: boolean): RpcError {
  const error = errorIn(body, id);
  if (status < 400 && headers.location) return unfollowed(status, String(headers.location));
  const detail = error?.message ?? body.toString('utf8', 0, 200).replaceAll(/\s+/g, ' ').trim();
  // A server that asks for fewer requests is sent no further one to find out why.
  const mayBeSession = inSession ? status !== 429 : OF_SESSION.includes(status);
  const rejected = OF_CREDENTIAL.includes(status) || (mayBeSession && error?.code !== CODE.methodNotFound);
  if (!rejected) return error ?? httpError(status, detail);
  return challenged(new Rejection(status, error, detail), headers['www-authenticate']);
}
