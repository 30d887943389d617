/** A source that asks without pause is served no more often than this. */
const PAUSE_MS = 100;

/** Runs work for a set of items, one run at a time. Items that are asked for meanwhile share the next run. */
export class Coalescer<T> {
  readonly #work: (items: T[]) => Promise<void>;
  readonly #wanted = new Set<T>();
  #current: Promise<void> = Promise.resolve();
  #next: Promise<void> | undefined;
  #streak = 0;

  constructor(work: (items: T[]) => Promise<void>) {
    this.#work = work;
  }

  /** Resolves when all that has been asked for so far is done. */
  get settled(): Promise<void> {
    return this.#next ?? this.#current;
  }

  ask(items: T[]): Promise<void> {
    for (const item of items) this.#wanted.add(item);
    return (this.#next ??= this.#afterCurrent());
  }

  async #afterCurrent(): Promise<void> {
    await this.#current;
    if (this.#streak++ > 1) await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    const items = [...this.#wanted];
    this.#wanted.clear();
    this.#next = undefined;
    await (this.#current = this.#work(items));
    if (!this.#next) this.#streak = 0;
  }
}
