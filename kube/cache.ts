// A local copy of the objects of one kind, kept current by a list and then a watch.
import { backoffMs, pause } from '../net/backoff.ts';
import type { KubeClient, Selectors } from './client.ts';
import { asError, hasStatus, type KubeObject, type ResourceType } from './objects.ts';

const MAX_RETRY_MS = 3000;

export interface WatchOptions<T> extends Selectors {
  /** Runs once the cache holds the change; after a list, once it holds the whole list. */
  onChange?: (name: string, current?: T, previous?: T) => void;
  /** Reports a failure for the log. The cache keeps its objects, and tries again until it is stopped. */
  onError?: (error: Error) => void;
  /** Runs when `served` changes. With this set, a kind whose CRD is missing counts as having no objects. */
  onServed?: () => void;
  /** With `onServed`, a kind that may not be listed counts as missing too. */
  mayBeForbidden?: boolean;
  /** How long one watch lasts, which bounds how long a dead connection goes unnoticed. */
  watchSeconds?: number;
}

const metadataOf = (object: unknown): KubeObject['metadata'] => (object as KubeObject).metadata;
const versionOf = (object: unknown): number => (object ? Number(metadataOf(object).resourceVersion) : 0);

export class WatchCache<T> {
  readonly #firstList = Promise.withResolvers<void>();
  readonly type: ResourceType;
  /** Whether the API server knows the kind. */
  served = true;
  readonly #client: KubeClient;
  readonly #options: WatchOptions<T>;
  readonly #selectors: Selectors;
  readonly #stopped = new AbortController();
  #objects = new Map<string, T>();
  /** Names that `remember` stored and that no watch or list has shown yet, so `onChange` has still to run. */
  readonly #unannounced = new Set<string>();
  #resourceVersion = '';

  constructor(client: KubeClient, type: ResourceType, options: WatchOptions<T> = {}) {
    this.#client = client;
    this.type = type;
    this.#options = options;
    this.#selectors = { labelSelector: options.labelSelector, fieldSelector: options.fieldSelector };
  }

  /** Resolves after the first whole list. Before that, an empty cache says nothing about the cluster. */
  start(): Promise<void> {
    void this.#run(this.#stopped.signal);
    return this.#firstList.promise;
  }

  stop(): void {
    this.#stopped.abort();
  }

  get(name: string): T | undefined {
    return this.#objects.get(name);
  }

  list(): T[] {
    return [...this.#objects.values()];
  }

  /** Stores the answer to a write, so that the writer does not act on an older copy until the watch catches up. */
  remember(object: T): void {
    const { name } = metadataOf(object);
    const known = Math.max(Number(this.#resourceVersion), versionOf(this.get(name)));
    if (versionOf(object) <= known) return;
    this.#objects.set(name, object);
    this.#unannounced.add(name);
  }

  async #run(signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        await this.#list(signal);
        for (;;) {
          const began = performance.now();
          await this.#watch(signal);
          failures = 0;
          // The pause keeps this loop from spinning behind a proxy that ends each watch at once.
          await pause(Math.max(0, began + 250 - performance.now()), signal);
        }
      } catch (error) {
        if (signal.aborted) return;
        this.#failed(error);
        await pause(backoffMs(failures, MAX_RETRY_MS, 50), signal);
      }
    }
  }

  #failed(error: unknown): void {
    const isMissing = hasStatus(error, 404) || (this.#options.mayBeForbidden && hasStatus(error, 403));
    if (isMissing && this.#options.onServed) this.#replace([], false);
    // A 410 only says that the version is too old to watch from.
    else if (!hasStatus(error, 410)) this.#options.onError?.(asError(error));
  }

  async #list(signal: AbortSignal): Promise<void> {
    const { items, resourceVersion } = await this.#client.list<T>(this.type, this.#selectors, signal);
    signal.throwIfAborted();
    this.#resourceVersion = resourceVersion;
    this.#replace(items, true);
  }

  #replace(items: T[], served: boolean): void {
    const [before, wasServed] = [this.#objects, this.served];
    this.#objects = new Map(items.map((item) => [metadataOf(item).name, item]));
    this.served = served;
    this.#firstList.resolve();
    for (const name of new Set([...before.keys(), ...this.#objects.keys()])) {
      const moved = versionOf(before.get(name)) !== versionOf(this.get(name));
      if (moved || this.#unannounced.has(name)) this.#changed(name, before.get(name));
    }
    if (served !== wasServed) this.#options.onServed?.();
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const timeoutSeconds = this.#options.watchSeconds ?? 30 + Math.floor(Math.random() * 10);
    const from = { ...this.#selectors, resourceVersion: this.#resourceVersion, timeoutSeconds };
    for await (const { type, object } of this.#client.watch<T>(this.type, from, signal)) {
      signal.throwIfAborted();
      const { name, resourceVersion = '' } = metadataOf(object);
      this.#resourceVersion = resourceVersion;
      const previous = this.get(name);
      if (type === 'BOOKMARK' || versionOf(previous) > versionOf(object)) continue;
      if (type === 'DELETED') this.#objects.delete(name);
      else this.#objects.set(name, object);
      this.#changed(name, previous);
    }
  }

  #changed(name: string, previous?: T): void {
    this.#unannounced.delete(name);
    try {
      this.#options.onChange?.(name, this.get(name), previous);
    } catch (error) {
      this.#options.onError?.(asError(error));
    }
  }
}
