// The refusal of a credential, with what the audit and the metrics say of it.
import { CODE, Refusal } from '../../mcp/protocol/errors.ts';
import type { Person } from '../../routes/person.ts';

export interface Grounds {
  reason: 'missing' | 'invalid' | 'expired' | 'revoked' | 'no_workspace';
  /** Known when the credential was genuine. */
  person?: Person;
}

export class CredentialRefusal extends Refusal {
  readonly grounds: Grounds;

  constructor(message: string, grounds: Grounds, headers?: Record<string, string>) {
    super(grounds.reason === 'no_workspace' ? 403 : 401, CODE.unauthorized, message, headers);
    this.grounds = grounds;
  }
}
