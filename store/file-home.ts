// The store's home on a laptop: one private SQLite file, which `cortex dev` and the other commands share.
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import type { Home, HomeEvents, SealedRecord, StoredRecord } from './home.ts';

const POLL_MS = 200;

/** AUTOINCREMENT never gives a number twice, and a write replaces the row, so the row's number is its version. */
const SCHEMA = `CREATE TABLE IF NOT EXISTS records (
  version INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, sealed TEXT NOT NULL, expiresAt REAL) STRICT`;

type Row = { version: number; name: string; sealed: string; expiresAt: number | null };

export class FileHome implements Home {
  readonly #database: DatabaseSync;
  readonly #key: string;
  /** The records that this process has met since the last poll. One may be gone again before any poll has seen it. */
  readonly #touched = new Set<string>();
  #poller: NodeJS.Timeout | undefined;

  constructor(path: string, key: string) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    closeSync(openSync(path, 'a', 0o600));
    this.#database = new DatabaseSync(path, { timeout: 5000 });
    this.#database.exec(SCHEMA);
    this.#key = key;
  }

  follow({ changed, loaded, failed }: HomeEvents): void {
    let [announced, stamp] = [new Map<string, number>(), ''];
    // The first number changes with other connections' writes, and the second with this one's.
    const changes = this.#database.prepare('SELECT data_version, total_changes() FROM pragma_data_version');
    const poll = (): void => {
      const now = JSON.stringify(changes.get());
      if (now === stamp) return;
      const rows = this.#database.prepare('SELECT name, version FROM records').all() as Row[];
      const present = new Map(rows.map(({ name, version }) => [name, version]));
      for (const name of new Set([...announced.keys(), ...present.keys(), ...this.#touched])) {
        if (announced.get(name) !== present.get(name) || this.#touched.has(name)) changed(name, this.#read(name));
      }
      this.#touched.clear();
      [announced, stamp] = [present, now];
    };
    poll();
    loaded(this.#key);
    this.#poller = setInterval(() => void Promise.try(poll).catch(failed), POLL_MS).unref();
  }

  async read(name: string): Promise<StoredRecord | undefined> {
    const record = this.#read(name);
    if (record) this.#touched.add(name);
    return record;
  }

  async write(
    name: string,
    { sealed, expiresAt }: SealedRecord,
    version: number | undefined,
  ): Promise<number | undefined> {
    const statement = `INSERT OR REPLACE INTO records (name, sealed, expiresAt) SELECT :name, :sealed, :expiresAt
      WHERE (SELECT version FROM records WHERE name = :name) IS :version RETURNING version`;
    const row = this.#database
      .prepare(statement)
      .get({ name, sealed, expiresAt: expiresAt ?? null, version: version ?? null });
    this.#touched.add(name);
    return (row as Row | undefined)?.version;
  }

  async remove(name: string, version: number): Promise<boolean> {
    return this.#database.prepare('DELETE FROM records WHERE name = ? AND version = ?').run(name, version).changes > 0;
  }

  close(): void {
    clearInterval(this.#poller);
    if (this.#database.isOpen) this.#database.close();
  }

  #read(name: string): StoredRecord | undefined {
    const row = this.#database.prepare('SELECT * FROM records WHERE name = ?').get(name) as Row | undefined;
    return row && { sealed: row.sealed, expiresAt: row.expiresAt ?? undefined, version: row.version };
  }
}
