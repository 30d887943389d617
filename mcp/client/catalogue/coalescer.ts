// Runs work one run at a time for each key. The items that are asked for during a run share the next run.

/** From the third run in a row, each run waits this long, so that a server cannot keep Cortex busy with its changes. */
const PAUSE_MS = 100;

interface Queue<Item> {
  wanted: Set<Item>;
  runsInARow: number;
  current?: Promise<void>;
  next?: Promise<void>;
}

export class Coalescer<Key, Item> {
  readonly #work: (key: Key, items: Item[]) => Promise<void>;
  /** A key has a queue only while it has work. */
  readonly #queues = new Map<Key, Queue<Item>>();

  constructor(work: (key: Key, items: Item[]) => Promise<void>) {
    this.#work = work;
  }

  isRunning(key: Key): boolean {
    return this.#queues.get(key)?.current !== undefined;
  }

  /** Resolves when all that has been asked for so far is done. */
  settled(key: Key): Promise<void> | undefined {
    const queue = this.#queues.get(key);
    return queue?.next ?? queue?.current;
  }

  ask(key: Key, items: Item[]): void {
    const queue = this.#queues.getOrInsert(key, { wanted: new Set(), runsInARow: 0 });
    for (const item of items) queue.wanted.add(item);
    queue.next ??= this.#runAfterCurrent(key, queue);
  }

  async #runAfterCurrent(key: Key, queue: Queue<Item>): Promise<void> {
    await queue.current;
    if (queue.runsInARow++ > 1) await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    const items = [...queue.wanted];
    queue.wanted.clear();
    queue.next = undefined;
    await (queue.current = this.#work(key, items));
    queue.current = undefined;
    if (!queue.next) this.#queues.delete(key);
  }
}
