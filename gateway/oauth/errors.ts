// A refusal in OAuth's terms, which a client gets as JSON and a browser as a page.
import type { FastifyReply } from 'fastify';
import { StoreError } from '../../store/store.ts';
import type { Logger } from '../../telemetry/log.ts';
import { sendPage } from './browser/page.ts';

const STATUS: Record<string, number> = {
  access_denied: 403,
  not_found: 404,
  too_many_requests: 429,
  server_error: 500,
  temporarily_unavailable: 503,
};

export class OAuthError extends Error {
  readonly code: string;
  readonly status: number;

  /** The message is shown and logged, so it never quotes a credential. */
  constructor(code: string, message: string, status = STATUS[code] ?? 400) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

function asOAuthError(error: unknown, log: Logger): OAuthError {
  if (error instanceof OAuthError) return error;
  if (error instanceof StoreError) return new OAuthError('temporarily_unavailable', error.message);
  const { statusCode = 500, message } = error as { statusCode?: number; message: string };
  if (statusCode < 500) return new OAuthError('invalid_request', message, statusCode);
  log.error({ error: message }, 'a login failed');
  return new OAuthError('server_error', "Cortex could not do this. The gateway's log has the cause.");
}

export function sendError(reply: FastifyReply, cause: unknown, log: Logger): FastifyReply {
  const { status, code, message } = asOAuthError(cause, log);
  if (status === 429 || status === 503) reply.header('retry-after', '5');
  if (reply.request.headers.accept?.includes('text/html'))
    return sendPage(reply, { status, title: 'This login cannot go on', body: message });
  return reply.code(status).send({ error: code, error_description: message });
}
