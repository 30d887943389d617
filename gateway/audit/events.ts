// The audit lines of all that is not a call.
import { labelOf, type Person } from '../../routes/person.ts';
import type { Logger } from '../../telemetry/log.ts';

export interface AuditFields {
  person?: Person;
  workspace?: string;
  server?: string;
  tool?: string;
  /** The reference of a request for approval. */
  approval?: string;
  client?: string;
  address?: string;
  via?: string;
  /** Cortex's own words, which never quote a credential. */
  reason?: string;
}

export function auditEvent(log: Logger, event: string, { person, client, ...fields }: AuditFields): void {
  const who = { person: person && labelOf(person), sub: person?.subject, client: client?.slice(0, 200) };
  log.info({ audit: true, ...who, ...fields }, event);
}
