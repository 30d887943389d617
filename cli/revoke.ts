// `cortex revoke`: ends one person's access, by a record in the store that every replica watches.
import { LOGINS } from '../gateway/connections/records.ts';
import { ACCOUNTS } from '../gateway/oauth/accounts.ts';
import { REVOCATIONS, revoke, revokeSubjects, undoRevocation } from '../store/revocations.ts';
import type { Store } from '../store/store.ts';
import { inCluster, type Scope } from './cluster/resources.ts';
import { clusterStore, localStore } from './stores.ts';

export interface RevokeOptions extends Scope {
  undo?: boolean;
  dev?: boolean;
}

async function revokePerson(store: Store, name: string): Promise<void> {
  // These are read first, because the gateway deletes them as soon as it sees the revocation.
  const accounts = [
    ...store.entries(ACCOUNTS).map(([, one]) => one),
    ...store.entries(LOGINS).map(([, one]) => one.account),
  ];
  await revoke(store, name);
  const subjects = await revokeSubjects(
    store,
    name,
    accounts.flatMap(({ person }) => person ?? []),
  );
  console.log(
    `The person whose verified email or sub is ${name} is refused from now on. --undo lets them log in again.`,
  );
  if (subjects.length > 0) console.log(`So is their sub, ${subjects.join(' and ')}.`);
  else if (name.includes('@'))
    console.log(
      'No stored login has this address. If their tokens may lack it, revoke the sub that the audit shows too.',
    );
}

async function act(store: Store, person: string | undefined, { undo }: RevokeOptions): Promise<void> {
  if (person === undefined) {
    if (undo) throw new Error('name the person whose revocation to undo');
    const revoked = store.entries(REVOCATIONS).filter(([, { undone }]) => !undone);
    for (const [name, { at, address }] of revoked)
      console.log(`${new Date(at).toISOString()}  ${name}${address ? `  (the sub of ${address})` : ''}`);
    if (revoked.length === 0) console.log('Nobody is revoked.');
  } else if (!undo) await revokePerson(store, person);
  else if (await undoRevocation(store, person)) console.log(`${person} can log in again.`);
  else throw new Error(`${person} is not revoked; cortex revoke lists who is`);
}

export async function runRevoke(given: string | undefined, options: RevokeOptions): Promise<void> {
  const person = given?.trim();
  if (person === '') throw new Error("give the person's email address or sub");
  const failure = Promise.withResolvers<never>();
  const use = async (store: Store): Promise<void> => {
    using _store = store;
    await Promise.race([store.loaded, failure.promise]);
    await act(store, person, options);
  };
  failure.promise.catch(() => {});
  if (options.dev) await use(await localStore(failure.reject));
  else await inCluster(options, (client) => use(clusterStore(client, failure.reject)));
}
