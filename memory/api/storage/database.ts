// The connection to MongoDB, which turns an outage into a prompt 503.
import { setTimeout as sleep } from 'node:timers/promises';
import { MongoClient, MongoError, MongoNetworkError, MongoServerSelectionError } from 'mongodb';
import type { ClientSession, Collection, Db } from 'mongodb';
import { ApiError } from '../../core/api-error.ts';
import type { Log } from '../../core/service.ts';
import { LaterSchema, prepareLayout } from './layout.ts';
import type { ChunkRecord, EntryRecord, MetaRecord, OwnerRecord, RelationRecord, VersionRecord } from './records.ts';

const DEFAULT_NAME = 'cortex_memory';
/** How long a request waits for a primary. */
const PATIENCE_MS = 2000;
const RETRY_FOR_MS = 20_000;
/** MaxTimeMSExpired, WriteConcernTimeout, and the server's ways to say that it is stepping down or stopping. */
const PASSING_FAULTS = new Set<unknown>([50, 64, 91, 189, 10107, 11600, 11602, 13435, 13436]);
/** NoSuchTransaction and TransactionExceededLifetimeLimitSeconds. */
const TRANSACTION_EXPIRED = new Set<unknown>([251, 290]);

/** Options for a read whose cost depends on what is stored. */
export const BOUNDED = { maxTimeMS: 10_000 };

const unavailable = (): ApiError =>
  new ApiError(503, 'Memory is unavailable: its database does not answer. Try again in a few seconds');

const isOutage = (error: unknown): boolean =>
  error instanceof MongoNetworkError ||
  error instanceof MongoServerSelectionError ||
  (error instanceof MongoError && PASSING_FAULTS.has(error.code));

export class Database {
  readonly entries: Collection<EntryRecord>;
  readonly chunks: Collection<ChunkRecord>;
  readonly relations: Collection<RelationRecord>;
  readonly versions: Collection<VersionRecord>;
  readonly owners: Collection<OwnerRecord>;
  readonly meta: Collection<MetaRecord>;
  prepared = false;
  readonly #client: MongoClient;
  readonly #db: Db;
  readonly #log: Log;
  readonly #waiting = new Set<(error: ApiError) => void>();
  #outage?: NodeJS.Timeout;
  #down = false;
  #closed = false;

  constructor(uri: string, log: Log) {
    this.#log = log;
    this.#client = new MongoClient(uri, {
      writeConcern: { w: 'majority', journal: true, wtimeoutMS: 10_000 },
      ignoreUndefined: true,
      serverSelectionTimeoutMS: PATIENCE_MS,
      // A server that hangs is noticed after the sum of these two.
      heartbeatFrequencyMS: 1000,
      connectTimeoutMS: 4000,
    });
    this.#client.on('topologyDescriptionChanged', ({ newDescription }) =>
      this.#notePrimary(newDescription.servers.values().some((server) => server.isWritable)),
    );
    const named = this.#client.options.dbName;
    // `test` is the driver's name for a URI that has none.
    this.#db = this.#client.db(named === 'test' ? DEFAULT_NAME : named);
    this.entries = this.#db.collection('entries');
    this.chunks = this.#db.collection('chunks');
    this.relations = this.#db.collection('relations');
    this.versions = this.#db.collection('versions');
    this.owners = this.#db.collection('owners');
    this.meta = this.#db.collection('meta');
  }

  async prepare(): Promise<void> {
    await this.#client.connect();
    await prepareLayout(this.#db);
    this.prepared = true;
  }

  /** Retries until the database is prepared, and rejects only if a later release wrote the schema. */
  async prepareEventually(): Promise<void> {
    while (!this.prepared && !this.#closed) {
      await this.prepare().catch(async (error: Error) => {
        if (error instanceof LaterSchema) throw error;
        this.#log.warn({ reason: error.message }, 'waiting for the database');
        await sleep(1000);
      });
    }
  }

  /** Gives up when the database has been away for too long. The driver alone retries a commit for two minutes. */
  async whileUp<T>(work: () => Promise<T>): Promise<T> {
    if (!this.prepared || this.#down) throw unavailable();
    const { promise: outage, reject } = Promise.withResolvers<never>();
    this.#waiting.add(reject);
    try {
      return await Promise.race([work(), outage]);
    } catch (error) {
      throw isOutage(error) ? unavailable() : error;
    } finally {
      this.#waiting.delete(reject);
    }
  }

  /** `work` runs again when it conflicts with another transaction. */
  transaction<T>(work: (session: ClientSession) => Promise<T>): Promise<T> {
    const deadline = Date.now() + RETRY_FOR_MS;
    const attempt = async (session: ClientSession): Promise<T> => {
      // A retry must not write, because `whileUp` has already told the caller that the request failed.
      if (this.#down) throw unavailable();
      if (Date.now() > deadline) throw new ApiError(503, 'Memory is too busy to store this. Try again later');
      return work(session);
    };
    return this.#client.withSession((session) => session.withTransaction(attempt));
  }

  /** Every read of `work` sees the database as it was at the first. */
  snapshot(work: (session: ClientSession) => Promise<void>): Promise<void> {
    return this.#client.withSession(async (session) => {
      session.startTransaction({ readConcern: 'snapshot' });
      await work(session).catch((error: unknown) => {
        if (!(error instanceof MongoError && TRANSACTION_EXPIRED.has(error.code))) throw error;
        throw new ApiError(
          503,
          'MongoDB ended the snapshot. Try again, one workspace at a time if it took over a minute',
        );
      });
      await session.commitTransaction();
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#outage);
    await this.#client.close();
  }

  readonly [Symbol.asyncDispose] = (): Promise<void> => this.close();

  #notePrimary(present: boolean): void {
    if (present) {
      if (this.#down) this.#log.info('the database answers');
      clearTimeout(this.#outage);
      [this.#outage, this.#down] = [undefined, false];
    } else if (!this.#closed) {
      this.#outage ??= setTimeout(() => {
        this.#down = true;
        this.#log.warn('the database does not answer');
        for (const reject of this.#waiting) reject(unavailable());
      }, PATIENCE_MS).unref();
    }
  }
}
