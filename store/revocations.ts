// The people whose access `cortex revoke` has ended.
import type { Person } from '../routes/person.ts';
import type { Kind, Store } from './store.ts';

export interface Revocation {
  at: number;
  /** The person may log in again. What they were given before `at` stays void. */
  undone?: true;
  /** The email address by which the person with this `sub` was revoked. */
  address?: string;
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

/**
 * Revokes the `sub` of each of these people who has the revoked address. A token may have no address, and a person may
 * change theirs.
 */
export async function revokeSubjects(store: Store, address: string, people: Person[]): Promise<string[]> {
  const subjects = new Set(people.filter(({ email }) => email === keyOf(address)).map(({ subject }) => subject));
  const revocation = store.get(REVOCATIONS, keyOf(address));
  const follow = (one: Revocation | undefined): Revocation | undefined =>
    !revocation || (one && !one.undone) ? one : { ...revocation, address: keyOf(address) };
  for (const subject of subjects) await store.update(REVOCATIONS, keyOf(subject), follow);
  return [...subjects];
}

/** Returns whether the person was revoked. */
export async function undoRevocation(store: Store, name: string): Promise<boolean> {
  const undo = (one: Revocation | undefined): Revocation | undefined =>
    one && !one.undone ? { ...one, undone: true } : one;
  const address = store.get(REVOCATIONS, keyOf(name))?.address ?? keyOf(name);
  const subjects = store.entries(REVOCATIONS).flatMap(([key, one]) => (one.address === address ? key : []));
  const updates = await Promise.all([address, ...subjects].map((key) => store.update(REVOCATIONS, key, undo)));
  return updates.some(({ before, after }) => before !== after);
}
