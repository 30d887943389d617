// Keeps the embedding model open. After a failure it rests, and search goes by words meanwhile.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Embedder } from './models/embedder.ts';
import { QueryVector } from './vectors.ts';

const PATIENCE_MS = 5000;
const RETRY_MS = 30_000;

export const patiently = <T>(work: Promise<T>, ms = PATIENCE_MS): Promise<T | undefined> =>
  Promise.race([work, sleep(ms, undefined, { ref: false })]);

interface Attempt {
  opened: Promise<Embedder | undefined>;
  /** Resolves when the model is open or has failed, or when the patience with its start has run out. */
  soon: Promise<unknown>;
  embedder?: Embedder;
}

interface Log {
  warn(fields: object, message: string): void;
}

export class SearchModel implements AsyncDisposable {
  readonly #open: () => Promise<Embedder>;
  readonly #log: Log;
  #attempt: Attempt | undefined;
  #retryAt = 0;

  constructor(open: () => Promise<Embedder>, log: Log) {
    [this.#open, this.#log] = [open, log];
  }

  get isOpen(): boolean {
    return this.#attempt?.embedder !== undefined;
  }

  /** Waits for the model however long it takes to open. Resolves to undefined if there is none, or if it fails. */
  async embed(texts: string[]): Promise<Float32Array[] | undefined> {
    const attempt = this.#start();
    const [embedder, vectors] = [await attempt?.opened, [] as Float32Array[]];
    if (!embedder) return undefined;
    try {
      for (let at = 0; at < texts.length; at += embedder.batchSize)
        vectors.push(...(await embedder.embed(texts.slice(at, at + embedder.batchSize))));
      return vectors;
    } catch (error) {
      return this.#failed(attempt, error);
    }
  }

  /** Waits only a few seconds for the model, since a search can do without it. */
  async embedQuery(query: string): Promise<QueryVector | undefined> {
    await this.#start()?.soon;
    const [parts] = (this.isOpen && (await patiently(this.embed([query])))) || [];
    return parts?.length ? new QueryVector(parts) : undefined;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#drop(Infinity);
  }

  #start(): Attempt | undefined {
    if (this.#attempt || Date.now() < this.#retryAt) return this.#attempt;
    const opened: Attempt['opened'] = this.#open().then(
      (embedder) => (attempt.embedder = embedder),
      (error: unknown) => this.#failed(attempt, error),
    );
    const attempt: Attempt = { opened, soon: patiently(opened) };
    return (this.#attempt = attempt);
  }

  #drop(retryAt: number): void {
    this.#attempt?.opened.then((embedder) => embedder?.[Symbol.asyncDispose]()).catch(() => {});
    [this.#attempt, this.#retryAt] = [undefined, retryAt];
  }

  #failed(attempt: Attempt | undefined, error: unknown): undefined {
    if (this.#attempt !== attempt) return;
    const { message, cause } = error as Error;
    this.#log.warn(
      { error: cause instanceof Error ? cause.message : message },
      'the search model has failed, so search goes by words',
    );
    this.#drop(Date.now() + RETRY_MS);
  }
}
