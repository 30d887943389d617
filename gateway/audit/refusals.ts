// Gives each refused credential an audit line and a count.
import type { Logger } from '../../telemetry/log.ts';
import { meter } from '../../telemetry/metrics.ts';
import type { Source } from '../auth/principal.ts';
import { CredentialRefusal, type Grounds } from '../auth/refusal.ts';
import { auditEvent } from './events.ts';

/** Anyone can be refused, so the lines are limited. The count is not. */
const LINES_PER_SECOND = 20;

const failures = meter.createCounter('cortex.auth.failures', { description: 'Requests whose credential was refused.' });

export const countFailure = (reason: Grounds['reason'] | 'login'): void => failures.add(1, { 'cortex.reason': reason });

export class Refusals {
  readonly #log: Logger;
  #lines = 0;

  constructor(log: Logger) {
    this.#log = log;
  }

  /** Takes any error, and records those that refuse a credential. */
  note(error: unknown, source: Source): void {
    if (!(error instanceof CredentialRefusal)) return;
    countFailure(error.grounds.reason);
    if (this.#lines++ === 0) setTimeout(() => this.#endSecond(), 1000).unref();
    if (this.#lines > LINES_PER_SECOND) return;
    auditEvent(this.#log, 'refused', { person: error.grounds.person, ...source, reason: error.message });
  }

  #endSecond(): void {
    const more = this.#lines - LINES_PER_SECOND;
    if (more > 0) auditEvent(this.#log, 'refused', { reason: `${more} more requests in the last second` });
    this.#lines = 0;
  }
}
