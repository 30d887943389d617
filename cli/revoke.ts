// `cortex revoke`: ends one person's access, by a record in the store that every replica watches.
import { REVOCATIONS, revoke, undoRevocation } from '../store/revocations.ts';
import type { Store } from '../store/store.ts';
import { inCluster, type Scope } from './cluster/resources.ts';
import { clusterStore, localStore } from './stores.ts';

export interface RevokeOptions extends Scope {
  undo?: boolean;
  dev?: boolean;
}

async function act(store: Store, person: string | undefined, { undo }: RevokeOptions): Promise<void> {
  if (person === undefined) {
    if (undo) throw new Error('name the person whose revocation to undo');
    const revoked = store.entries(REVOCATIONS).filter(([, { undone }]) => !undone);
    for (const [name, { at }] of revoked) console.log(`${new Date(at).toISOString()}  ${name}`);
    if (revoked.length === 0) console.log('Nobody is revoked.');
  } else if (!undo) {
    await revoke(store, person);
    console.log(
      `The person whose verified email or sub is ${person} is refused from now on. --undo lets them log in again.`,
    );
  } else if (await undoRevocation(store, person)) console.log(`${person} can log in again.`);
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
