// An index of names, each with any number of keys, so that names are found by key without a scan.
export class Index {
  readonly #keys = new Map<string, Set<string>>();
  readonly #names = new Map<string, Set<string>>();

  add(name: string, key: string): void {
    this.#keys.getOrInsert(name, new Set()).add(key);
    this.#names.getOrInsert(key, new Set()).add(name);
  }

  delete(name: string): void {
    for (const key of this.#keys.get(name) ?? []) {
      const names = this.#names.get(key);
      names?.delete(name);
      if (names?.size === 0) this.#names.delete(key);
    }
    this.#keys.delete(name);
  }

  /** Gives the name this one key, or none. */
  set(name: string, key: string | undefined): void {
    this.delete(name);
    if (key !== undefined) this.add(name, key);
  }

  names(key: string): string[] {
    return [...(this.#names.get(key) ?? [])].sort();
  }
}
