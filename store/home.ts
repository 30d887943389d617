// Where the store keeps its records. A home sees only names, sealed text and times.

export interface SealedRecord {
  sealed: string;
  /** Milliseconds since 1970. A record without it stays until it is removed. */
  expiresAt?: number;
}

/** The version is a number that grows with every write to the home, so the later of two copies can be told. */
export interface StoredRecord extends SealedRecord {
  version: number;
}

export interface HomeEvents {
  /** `record` is undefined once it has been removed. */
  changed: (name: string, record: StoredRecord | undefined) => void;
  /** Every record has been announced, and this is the key that opens them. Without a key there is no store here. */
  loaded: (key: string | undefined) => void;
  failed: (error: Error) => void;
}

export interface Home {
  /** Announces every record, and then every change by any process. */
  follow(events: HomeEvents): void;
  read(name: string): Promise<StoredRecord | undefined>;
  /** Writes only if the record still has this version, or with none, does not exist. Gives the new version if it did. */
  write(name: string, record: SealedRecord, version: number | undefined): Promise<number | undefined>;
  /** Removes the record only if it still has this version, and says whether it did. */
  remove(name: string, version: number): Promise<boolean>;
  close(): void;
}
