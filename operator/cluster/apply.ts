// Applies rendered children. Nothing is compared field by field, because the API server tracks who owns each field.
import { hash } from 'node:crypto';
import type { WatchCache } from '../../kube/cache.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasStatus, KubeError, type KubeObject } from '../../kube/objects.ts';
import { problem, type Problem } from '../../routes/problem.ts';
import { keyOf, TYPES, type Child, type ChildKind, type Deployment, type Resource } from './kinds.ts';
import { ownedBy, ownerOf, type Cache } from './cache.ts';
import { ANNOTATION, childName, isVolumeOf } from '../render/labels.ts';

export const FIELD_MANAGER = 'cortex';
/** No object has this version, so an apply that names it can create an object but never change one. */
const ONLY_IF_ABSENT = { resourceVersion: '1' };

/** The fields that Cortex manages. A field leaves this set when someone else edits or removes it. */
const ourFields = ({ metadata }: KubeObject): object | undefined =>
  metadata.managedFields?.find((by) => by.manager === FIELD_MANAGER && by.operation === 'Apply' && !by.subresource)
    ?.fieldsV1;

const applyDigest = (child: Child, stored: KubeObject): string =>
  hash('sha1', JSON.stringify([child, stored.metadata.uid, ourFields(stored)]));

/** Whether the object is this resource's, or was left for the garbage collector by an earlier one of the same name. */
function isOurs(owner: Resource | undefined, kind: ChildKind, stored: KubeObject): boolean {
  if (!owner) return ourFields(stored) !== undefined;
  if (kind === 'PersistentVolumeClaim') return isVolumeOf(owner.metadata.name, stored);
  const reference = ownerOf(stored);
  return reference?.kind === owner.kind && reference.name === owner.metadata.name;
}

// The API server answers 500 to a field that the kind does not have, and to a value that it cannot decode.
const isInvalid = (error: unknown): error is KubeError =>
  hasStatus(error, 400, 422) ||
  (hasStatus(error, 500) && /failed to (create typed patch|convert new) object/.test(error.message));

function rejection(child: Child, error: unknown): Problem {
  const subject = `${child.kind} "${child.metadata.name}"`;
  // An admission webhook refuses with 400 too, but its policy can change while the spec does not.
  if (isInvalid(error) && !error.message.includes('admission webhook')) {
    return problem('InvalidSpec', `${subject} was refused: ${error.message}`);
  }
  if (!(error instanceof KubeError) || ![400, 403, 413, 422, 500].includes(error.status)) throw error;
  return problem('ApplyRefused', `${subject} was refused: ${error.message}`);
}

export class Children {
  readonly #client: KubeClient;
  readonly #cache: Cache;
  readonly #applied = new Map<string, string>();

  constructor(client: KubeClient, cache: Cache) {
    this.#client = client;
    this.#cache = cache;
  }

  /** Returns a problem when someone else's object has the name. With no owner, the object is the install's. */
  conflict(owner: Resource | undefined, kind: ChildKind, name = owner ? childName(owner) : ''): Problem | undefined {
    const stored = this.#cacheOf(kind).get(name);
    if (!stored || isOurs(owner, kind, stored)) return undefined;
    return problem('NameConflict', `${kind} "${name}" exists and was not made for it: delete or rename one of the two`);
  }

  /** Writes nothing when any name is taken. */
  async apply(owner: Resource | undefined, rendered: Child[]): Promise<Problem | undefined> {
    const children = rendered.filter((child) => this.#cacheOf(child.kind).served);
    const conflict = children.map(({ kind, metadata }) => this.conflict(owner, kind, metadata.name)).find(Boolean);
    if (conflict) return conflict;
    const results = await Promise.allSettled(children.map((child) => this.#converge(owner, child)));
    const problems = children.map((child, at) => {
      const result = results[at];
      return result?.status === 'rejected' ? rejection(child, result.reason) : undefined;
    });
    return problems.find(Boolean);
  }

  /** Deletes the owner's children, except those whose keys are in `wanted`. */
  async prune(owner: Resource, wanted: string[]): Promise<void> {
    for (const key of this.#cache.owners.names(keyOf(owner))) {
      const [kind, name] = key.split('/') as [ChildKind, string];
      const stored = this.#cacheOf(kind).get(name);
      if (!stored || stored.metadata.deletionTimestamp || wanted.includes(key)) continue;
      await this.#client.delete(this.#cacheOf(kind).type, stored.metadata);
    }
  }

  /** Deletes an object of the install, if Cortex made it. */
  async remove(kind: ChildKind, name: string): Promise<void> {
    const stored = this.#cacheOf(kind).get(name);
    if (stored && isOurs(undefined, kind, stored)) await this.#client.delete(this.#cacheOf(kind).type, stored.metadata);
  }

  /** The count and the saved count change in one write, and only on the version that was read. */
  async scale({ metadata }: Deployment, replicas: number, saved: string | null = null): Promise<void> {
    const annotations = { [ANNOTATION.savedReplicas]: saved };
    const patch = { metadata: { resourceVersion: metadata.resourceVersion, annotations }, spec: { replicas } };
    this.#cache.children.Deployment.remember(await this.#client.patch(TYPES.Deployment, metadata.name, patch));
  }

  forget(key: string): void {
    this.#applied.delete(key);
  }

  #cacheOf(kind: ChildKind): WatchCache<KubeObject> {
    return this.#cache.children[kind] as WatchCache<KubeObject>;
  }

  async #converge(owner: Resource | undefined, child: Child): Promise<void> {
    const cache = this.#cacheOf(child.kind);
    let stored = cache.get(child.metadata.name);
    if (stored && owner && child.metadata.ownerReferences && !ownedBy(owner, stored)) {
      await this.#client.delete(cache.type, stored.metadata);
      stored = undefined;
    }
    if (stored && this.#applied.get(keyOf(child)) === applyDigest(child, stored)) return;
    const result = await this.#write(child, stored);
    this.#applied.set(keyOf(child), applyDigest(child, result));
    cache.remember(result);
  }

  async #write(child: Child, stored: KubeObject | undefined): Promise<KubeObject> {
    const { type } = this.#cacheOf(child.kind);
    const metadata = { ...child.metadata, ...(stored ? { uid: stored.metadata.uid } : ONLY_IF_ABSENT) };
    const apply = (): Promise<KubeObject> =>
      this.#client.apply(type, { ...child, metadata }, { fieldManager: FIELD_MANAGER });
    try {
      return await apply();
    } catch (error) {
      if (!stored || !child.spec || !hasStatus(error, 422)) throw error;
      // Someone's edit can clash with our entry in a list, as a renumbered port does. A merge patch replaces the list.
      await this.#client.patch(type, metadata.name, { metadata: { uid: metadata.uid }, spec: child.spec });
      return apply();
    }
  }
}
