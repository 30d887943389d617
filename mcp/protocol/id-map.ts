/** The largest index that V8 keeps as a small integer on every platform. */
const LAST_TICKET = 2 ** 30 - 1;

/**
 * What is in flight, by a number that counts up. It is no Map, because a Map that is filled and emptied all the time
 * keeps a chain of its earlier tables, and with them every finished call, until the next full collection.
 */
export class IdMap<T> {
  size = 0;
  readonly #held: Record<number, T> = {};
  #last: number;

  constructor(last = 0) {
    this.#last = last;
  }

  /** A number that nothing in flight has. */
  next(): number {
    do this.#last = (this.#last % LAST_TICKET) + 1;
    while (this.#held[this.#last] !== undefined);
    return this.#last;
  }

  add(value: T, ticket = this.next()): number {
    this.#held[ticket] = value;
    this.size++;
    return ticket;
  }

  get(ticket: number): T | undefined {
    return this.#held[ticket];
  }

  take(ticket: number): T | undefined {
    const value = this.#held[ticket];
    if (value === undefined) return undefined;
    delete this.#held[ticket];
    this.size--;
    return value;
  }

  /** A copy, lowest ticket first. */
  values(): T[] {
    return Object.values(this.#held);
  }
}
