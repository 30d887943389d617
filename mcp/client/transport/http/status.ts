// What an HTTP status other than success says about a request.
import { STATUS_CODES } from 'node:http';
import { CODE, RpcError } from '../../../protocol/errors.ts';
import { UpstreamFailure } from '../../failure.ts';
import type { HttpEndpoint, Response } from './exchange.ts';
import { readServerMessage } from '../parse.ts';

/**
 * A status with which servers turn away a session that they have forgotten, or a request of the other era. A tool's own
 * error can look exactly the same, so the session finds out which it was before anything is sent again.
 */
export class Rejection extends UpstreamFailure {
  readonly status: number;
  /** What the caller is told if the session turns out to be sound. */
  readonly answer: RpcError;

  constructor(status: number, answer: RpcError, detail: string) {
    super('SessionExpired', `the server answered ${nameOf(status)}`, { detail });
    this.status = status;
    this.answer = answer;
  }
}

const nameOf = (status: number): string => `HTTP ${status} ${STATUS_CODES[status] ?? ''}`.trim();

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

export function errorOfStatus({ status, body }: Response, id: number): RpcError {
  const error = errorIn(body, id);
  const detail = error?.message ?? body.toString('utf8', 0, 200).replaceAll(/\s+/g, ' ').trim();
  if (status === 401 || status === 403) {
    const message = `the server refused the credentials that Cortex holds for it (${nameOf(status)}); the caller's own are fine`;
    return new UpstreamFailure('Unauthorized', message, { detail });
  }
  const answer = error ?? new UpstreamFailure('HttpError', `the server answered ${nameOf(status)}`, { detail });
  const rejected = [400, 404, 405].includes(status) && answer.code !== CODE.methodNotFound;
  return rejected ? new Rejection(status, answer, detail) : answer;
}

/** The path of a URL that a server points us to. Never another host's, which would get this one's credentials. */
export function pathWithin(endpoint: HttpEndpoint, reference: string): string | undefined {
  const base = new URL(endpoint.origin + endpoint.path);
  const url = URL.parse(reference, base.href);
  return url && [base.host, endpoint.headers().host].includes(url.host) ? url.pathname + url.search : undefined;
}
