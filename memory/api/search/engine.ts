// The parts of search, and their work in the background: following changes, and embedding the backlog.
import { setTimeout as sleep } from 'node:timers/promises';
import { SearchModel } from '../../../search/model.ts';
import type { Embedder } from '../../../search/models/embedder.ts';
import { ApiError } from '../../core/api-error.ts';
import type { Log } from '../../core/service.ts';
import type { Database } from '../storage/database.ts';
import { Backlog } from './backlog.ts';
import { Spaces } from './spaces.ts';

export interface EngineOptions {
  db: Database;
  log: Log;
  model: { digest: string; open: () => Promise<Embedder> };
  /** The most bytes that indexes take. By default it follows the memory limit. */
  indexBytes?: number;
}

const PAUSE_MS = 1000;
/** A smaller backlog is gone too soon to be worth a line in the log. */
const LOGGED_BACKLOG = 1000;

export class SearchEngine implements AsyncDisposable {
  readonly model: SearchModel;
  readonly spaces: Spaces;
  readonly backlog: Backlog;
  isPreloaded = false;
  readonly #db: Database;
  readonly #log: Log;
  #isClosed = false;

  constructor({ db, log, model, indexBytes }: EngineOptions) {
    [this.#db, this.#log] = [db, log];
    this.model = new SearchModel(model.open, log);
    this.spaces = new Spaces(db, model.digest, indexBytes);
    this.backlog = new Backlog(db, this.model, model.digest);
    const preload = (): Promise<void> => this.spaces.preload().then(() => void (this.isPreloaded = true));
    void this.#repeat(preload, () => this.isPreloaded);
    void this.#repeat(() => this.spaces.feed.catchUp().then(() => this.spaces.trim()));
    void this.#repeat(() => this.#embedAll());
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosed = true;
    await Promise.all([this.model[Symbol.asyncDispose](), this.spaces.feed[Symbol.asyncDispose]()]);
  }

  async #embedAll(): Promise<void> {
    // This opens the model before anyone waits for it.
    if (!(await this.model.embed([]))) return;
    const chunks = await this.backlog.count();
    if (chunks >= LOGGED_BACKLOG) this.#log.info({ chunks }, 'embedding a backlog');
    for (let isLeft = chunks > 0; isLeft && !this.#isClosed;) isLeft = (await this.backlog.work()) > 0;
    if (chunks >= LOGGED_BACKLOG) this.#log.info({ chunks: await this.backlog.count() }, 'left in the backlog');
  }

  async #repeat(work: () => Promise<void>, isDone = () => false): Promise<void> {
    while (!this.#isClosed && !isDone()) {
      await this.#db.whileUp(work).catch((error: unknown) => {
        // An outage has its own line in the log.
        if (!this.#isClosed && !(error instanceof ApiError))
          this.#log.warn({ err: error }, 'indexing failed, and goes on');
      });
      await sleep(PAUSE_MS, undefined, { ref: false });
    }
  }
}
