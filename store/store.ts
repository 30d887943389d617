// State that every replica sees: logins, upstream tokens and revocations. Each process keeps all of it in memory.
import type { Home, StoredRecord } from './home.ts';
import { Seal, kindOf } from './seal.ts';

/** A kind of record. Its name and the shape of its values are a stored format, which later releases must read. */
export interface Kind<T> {
  /** Lower-case letters and hyphens. */
  name: string;
  /** The most records of this kind. Replicas that write at the same moment may each add one more. */
  limit: number;
  /** When a value is dropped, in milliseconds since 1970. Without this it stays. */
  expiresAt?: (value: T) => number | undefined;
}

/** `value` is undefined once the record has been removed or has expired. */
export type Listener<T> = (key: string, value: T | undefined, earlier: T | undefined) => void;

export class StoreError extends Error {
  readonly reason: 'Missing' | 'Full' | 'Busy';

  constructor(reason: StoreError['reason'], message: string) {
    super(message);
    this.reason = reason;
  }
}

interface Copy {
  key: string;
  value: unknown;
  version: number;
  expiresAt: number | undefined;
}

const SWEEP_MS = 30_000;
const MAX_TRIES = 20;
const MISSING = "Cortex's store is not installed; apply the CRDs with: kubectl apply -k manifests/cluster";

const isLive = (record: { expiresAt?: number } | undefined): boolean =>
  record !== undefined && (record.expiresAt ?? Infinity) > Date.now();

export class Store implements Disposable {
  /** While it is `loading`, a record that is not found may still exist. */
  state: 'loading' | 'ready' | 'missing' = 'loading';
  readonly #loaded = Promise.withResolvers<void>();
  /** Resolves when the state is first other than `loading`. */
  readonly loaded = this.#loaded.promise;
  readonly #home: Home;
  readonly #onError: (error: Error) => void;
  #seal: Seal | undefined;
  /** By name, as the home announced them, so that a new key can open them. */
  readonly #sealed = new Map<string, StoredRecord>();
  readonly #byName = new Map<string, Copy>();
  readonly #byKind = new Map<string, Map<string, Copy>>();
  readonly #listeners = new Map<string, Set<Listener<never>>>();
  /** The versions that this process has removed and whose removal the home has still to announce. */
  readonly #removed = new Map<string, number>();
  /** Opening is asynchronous, and changes must apply in their order. */
  #applying: Promise<unknown> = Promise.resolve();
  readonly #sweeper = setInterval(() => void this.sweep(), SWEEP_MS).unref();

  constructor(home: Home, onError: (error: Error) => void) {
    this.#home = home;
    this.#onError = onError;
    const inTurn = (work: () => Promise<unknown>): void =>
      void (this.#applying = this.#applying.then(work).catch(onError));
    home.follow({
      changed: (name, record) => inTurn(() => this.#announced(name, record)),
      loaded: (key) => inTurn(() => this.#unlock(key)),
      failed: onError,
    });
  }

  /** Reads only memory. Another replica's write shows after a moment. */
  get<T>(kind: Kind<T>, key: string): T | undefined {
    const copy = this.#byKind.get(kind.name)?.get(key);
    return isLive(copy) ? (copy?.value as T) : undefined;
  }

  /** Reads only memory. */
  entries<T>(kind: Kind<T>): [string, T][] {
    const live = (this.#byKind.get(kind.name)?.values() ?? Iterator.from<Copy>([])).filter(isLive);
    return live.map(({ key, value }): [string, T] => [key, value as T]).toArray();
  }

  /** Asks the home, and so sees every write that has ended. */
  async read<T>(kind: Kind<T>, key: string): Promise<T | undefined> {
    return (await this.#fetch(await this.#nameOf(kind, key))).value as T | undefined;
  }

  /**
   * Replaces the value with what `change` makes of it, and removes it for undefined. If another process writes first,
   * `change` runs again on that value, so it must have no other effect. To write nothing, it returns what it was given.
   */
  async update<T>(
    kind: Kind<T>,
    key: string,
    change: (value: T | undefined) => T | undefined,
  ): Promise<{ before: T | undefined; after: T | undefined }> {
    const name = await this.#nameOf(kind, key);
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const { value, version } = await this.#fetch(name);
      const before = value as T | undefined;
      const after = change(before);
      if (after === before) return { before, after };
      const done = after === undefined ? this.#remove(name, version ?? 0) : this.#write(kind, key, after, version);
      if (await done) return { before, after };
    }
    throw new StoreError('Busy', `A record of kind ${kind.name} keeps changing; try again`);
  }

  async put<T>(kind: Kind<T>, key: string, value: T): Promise<void> {
    await this.update(kind, key, () => value);
  }

  /** Removes the record. Of all who try at once, one gets its value. */
  async take<T>(kind: Kind<T>, key: string): Promise<T | undefined> {
    return (await this.update<T>(kind, key, () => undefined)).before;
  }

  /** Tells of every change that follows, whichever process made it. */
  watch<T>(kind: Kind<T>, listener: Listener<T>): Disposable {
    const listeners = this.#listeners.getOrInsert(kind.name, new Set()).add(listener as Listener<never>);
    return { [Symbol.dispose]: () => void listeners.delete(listener as Listener<never>) };
  }

  /** A secret of 32 bytes that is the same in every replica, for as long as the store lasts. */
  derive(purpose: string): Buffer | undefined {
    return this.#seal?.derive(`for ${purpose}`);
  }

  /** Removes the records that have expired. */
  async sweep(): Promise<void> {
    for (const [name, record] of this.#sealed) {
      if (!isLive(record)) await this.#remove(name, record.version).catch(this.#onError);
    }
  }

  [Symbol.dispose](): void {
    clearInterval(this.#sweeper);
    this.#home.close();
  }

  async #nameOf<T>(kind: Kind<T>, key: string): Promise<string> {
    await this.loaded;
    return this.#unlocked().nameOf(kind.name, key);
  }

  #unlocked(): Seal {
    if (!this.#seal) throw new StoreError('Missing', MISSING);
    return this.#seal;
  }

  async #fetch(name: string): Promise<{ value?: unknown; version?: number }> {
    const record = await this.#home.read(name);
    const copy = record && (await this.#open(name, record));
    return { value: isLive(copy) ? copy?.value : undefined, version: record?.version };
  }

  async #write<T>(kind: Kind<T>, key: string, value: T, replaced: number | undefined): Promise<boolean> {
    const isFull = (): boolean => replaced === undefined && (this.#byKind.get(kind.name)?.size ?? 0) >= kind.limit;
    if (isFull()) await this.sweep();
    if (isFull()) throw new StoreError('Full', `Cortex keeps at most ${kind.limit} records of kind ${kind.name}`);
    const seal = this.#unlocked();
    const [name, expiresAt] = [seal.nameOf(kind.name, key), kind.expiresAt?.(value)];
    const sealed = await seal.seal({ key, value });
    const version = await this.#home.write(name, { sealed, expiresAt }, replaced);
    if (version !== undefined) await this.#open(name, { sealed, expiresAt, version });
    return version !== undefined;
  }

  async #remove(name: string, version: number): Promise<boolean> {
    if (!(await this.#home.remove(name, version))) return false;
    if ((this.#sealed.get(name)?.version ?? Infinity) > version) return true;
    this.#removed.set(name, version);
    this.#forget(name);
    return true;
  }

  async #announced(name: string, record: StoredRecord | undefined): Promise<unknown> {
    if (record) return this.#open(name, record);
    this.#removed.delete(name);
    return this.#forget(name);
  }

  async #unlock(secret: string | undefined): Promise<void> {
    this.#seal = secret === undefined ? undefined : new Seal(secret);
    const copies = await Promise.all(Array.from(this.#sealed, ([name, record]) => this.#open(name, record)));
    const lost = this.#seal ? copies.filter((copy) => !copy).length : 0;
    if (lost > 0) this.#onError(new Error(`${lost} stored records cannot be opened with the store's present key`));
    this.state = this.#seal ? 'ready' : 'missing';
    this.#loaded.resolve();
  }

  /** Opens a record, and keeps it unless a later version is known. */
  async #open(name: string, record: StoredRecord): Promise<Copy | undefined> {
    const { version, expiresAt } = record;
    const contents = await this.#seal?.open(name, record.sealed);
    const copy = contents && { ...contents, version, expiresAt };
    const known = this.#sealed.get(name)?.version ?? 0;
    if (version < known || version <= (this.#removed.get(name) ?? 0)) return copy;
    this.#sealed.set(name, record);
    if (copy && this.#byName.get(name)?.version !== version) this.#set(name, copy.key, copy);
    return copy;
  }

  #forget(name: string): void {
    this.#sealed.delete(name);
    const copy = this.#byName.get(name);
    if (copy) this.#set(name, copy.key, undefined);
  }

  #set(name: string, key: string, copy: Copy | undefined): void {
    const ofKind = this.#byKind.getOrInsertComputed(kindOf(name), () => new Map());
    const earlier = ofKind.get(key)?.value;
    if (copy) {
      ofKind.set(key, copy);
      this.#byName.set(name, copy);
    } else {
      ofKind.delete(key);
      this.#byName.delete(name);
    }
    for (const listener of this.#listeners.get(kindOf(name)) ?? [])
      listener(key, copy?.value as never, earlier as never);
  }
}
