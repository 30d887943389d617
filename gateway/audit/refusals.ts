// Gives each refused credential an audit line and a count.
import type { IncomingHttpHeaders } from 'node:http';
import { Refusal } from '../../mcp/protocol/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { meter } from '../../telemetry/metrics.ts';
import { auditEvent } from './events.ts';
import { PersonRefusal } from '../auth/authenticate.ts';
import type { Source } from '../auth/principal.ts';

/** Anyone can be refused, so the lines are limited. The count is not. */
const LINES_PER_SECOND = 20;

const failures = meter.createCounter('cortex.auth.failures', { description: 'Requests whose credential was refused.' });

function kindOf(refusal: Refusal, headers: IncomingHttpHeaders): string {
  if (refusal instanceof PersonRefusal) return refusal.status === 403 ? 'no_workspace' : 'revoked';
  return headers.authorization === undefined ? 'missing' : 'invalid';
}

export class Refusals {
  readonly #log: Logger;
  #lines = 0;

  constructor(log: Logger) {
    this.#log = log;
  }

  /** Takes any error, and records those that refuse a credential. */
  note(error: unknown, headers: IncomingHttpHeaders, source: Source): void {
    if (!(error instanceof Refusal) || (error.status !== 401 && error.status !== 403)) return;
    failures.add(1, { 'cortex.reason': kindOf(error, headers) });
    if (this.#lines++ === 0) setTimeout(() => this.#endSecond(), 1000).unref();
    if (this.#lines > LINES_PER_SECOND) return;
    const person = error instanceof PersonRefusal ? error.person : undefined;
    auditEvent(this.#log, 'refused', { person, ...source, reason: error.message });
  }

  #endSecond(): void {
    const more = this.#lines - LINES_PER_SECOND;
    if (more > 0) auditEvent(this.#log, 'refused', { reason: `${more} more requests in the last second` });
    this.#lines = 0;
  }
}
