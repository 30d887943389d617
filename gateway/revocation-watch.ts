// Ends what a person has running at this replica, when `cortex revoke` names them.
import { LRUCache } from 'lru-cache';
import { LIMITS } from '../mcp/protocol/limits.ts';
import type { Person } from '../routes/person.ts';
import { isNamedBy, REVOCATIONS, revokeSubjects } from '../store/revocations.ts';
import type { Store } from '../store/store.ts';
import type { Logger } from '../telemetry/log.ts';

export class RevocationWatch {
  /** The owners that people have called as. A revocation names an address, and an owner only an id. */
  readonly #owners = new LRUCache<string, Person>({ maxSize: LIMITS.rememberedSessions, sizeCalculation: () => 1 });

  constructor(store: Store, log: Logger, end: (owners: string[]) => void) {
    store.watch(REVOCATIONS, (name, revocation) => {
      if (!revocation || store.state === 'loading') return;
      log.info({ audit: true, person: name }, revocation.undone ? 'revocation undone' : 'revoked');
      if (revocation.undone) return;
      revokeSubjects(store, name, [...this.#owners.values()]).catch((error: Error) =>
        log.warn({ error: error.message }, "cannot revoke a person's sub"),
      );
      end([...this.#owners].filter(([, person]) => isNamedBy(name, person)).map(([owner]) => owner));
    });
  }

  admitted(owner: string, person: Person): void {
    if (this.#owners.get(owner) !== person) this.#owners.set(owner, person);
  }
}
