/** The largest index that V8 keeps as a small integer on every platform. */
const MAX_ID = 2 ** 30 - 1;

/**
 * Holds what is in flight, by an id that counts up. This is not a Map, because a Map that is filled and emptied all the time
 * keeps a chain of its earlier tables, and with them every finished call, until the next full collection.
 */
export class IdMap<T> {
  size = 0;
  readonly #values: Record<number, T> = {};
  #last: number;

  constructor(last = 0) {
    this.#last = last;
  }

  /** A number that nothing in flight has. */
  next(): number {
    do this.#last = (this.#last % MAX_ID) + 1;
    while (this.#values[this.#last] !== undefined);
    return this.#last;
  }

  add(value: T, id = this.next()): number {
    this.#values[id] = value;
    this.size++;
    return id;
  }

  get(id: number): T | undefined {
    return this.#values[id];
  }

  take(id: number): T | undefined {
    const value = this.#values[id];
    if (value === undefined) return undefined;
    delete this.#values[id];
    this.size--;
    return value;
  }

  /** A copy, lowest id first. */
  values(): T[] {
    return Object.values(this.#values);
  }
}
