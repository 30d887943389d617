// The people whose access `cortex revoke` has ended.
import type { Person } from '../routes/person.ts';
import type { Kind, Store } from './store.ts';

export interface Revocation {
  at: number;
  /** The person may log in again. What they were given before `at` stays void. */
  undone?: true;
}

/** By the person's `sub`, or by their email address in lower case. */
export const REVOCATIONS: Kind<Revocation> = { name: 'revocation', limit: 10_000 };

const keyOf = (name: string): string => (name.includes('@') ? name.toLowerCase() : name);

export const isNamedBy = (key: string, { subject, email }: Person): boolean => key === keyOf(subject) || key === email;

/** Whether a credential that the person got at this time is void. Reads only memory. */
export function isRevoked(store: Store, { subject, email }: Person, issuedAt: number): boolean {
  const voids = (key: string | undefined): boolean => {
    const revocation = key === undefined ? undefined : store.get(REVOCATIONS, key);
    return revocation !== undefined && (!revocation.undone || issuedAt <= revocation.at);
  };
  return voids(keyOf(subject)) || voids(email);
}

export const revoke = (store: Store, name: string): Promise<void> =>
  store.put(REVOCATIONS, keyOf(name), { at: Date.now() });

/** Returns whether the person was revoked. */
export async function undoRevocation(store: Store, name: string): Promise<boolean> {
  const undo = (one: Revocation | undefined): Revocation | undefined =>
    one && !one.undone ? { ...one, undone: true } : one;
  const { before, after } = await store.update(REVOCATIONS, keyOf(name), undo);
  return before !== after;
}
