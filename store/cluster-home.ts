// The store's home in a cluster: an object of an internal kind for each record, and the key in a Secret.
import { WatchCache } from '../kube/cache.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasStatus, type Manifest } from '../kube/objects.ts';
import type { Home, HomeEvents, SealedRecord, StoredRecord } from './home.ts';
import { RECORD_KIND, STORE_KEY } from './objects.ts';

interface RecordObject extends Manifest {
  sealed: string;
  expiresAt?: string;
}

const recordOf = ({ metadata, sealed, expiresAt }: RecordObject): StoredRecord => ({
  sealed,
  expiresAt: expiresAt === undefined ? undefined : Date.parse(expiresAt),
  version: Number(metadata.resourceVersion),
});

/** A conflict, or a record that has been removed meanwhile. */
function lostRace(error: unknown): undefined {
  if (!hasStatus(error, 404, 409)) throw error;
}

export class ClusterHome implements Home {
  readonly #client: KubeClient;
  #caches: { stop(): void }[] = [];

  constructor(client: KubeClient) {
    this.#client = client;
  }

  follow({ changed, loaded, failed }: HomeEvents): void {
    let [listed, told] = [false, null as string | undefined | null];
    const review = (): void => {
      const encoded = secrets.get(STORE_KEY.name)?.data?.[STORE_KEY.key];
      const key = records.served && encoded ? Buffer.from(encoded, 'base64').toString() : undefined;
      // Records without their key may hold revocations, so the store does not count as missing.
      if (!listed || key === told || (key === undefined && records.list().length > 0)) return;
      loaded((told = key));
    };
    const onError = (error: Error): void => {
      failed(error);
      // The Role of an earlier release allows neither watch.
      if (hasStatus(error, 403) && told === null) loaded((told = undefined));
    };
    const onChange = (name: string, object?: RecordObject): void => changed(name, object && recordOf(object));
    const records = new WatchCache<RecordObject>(this.#client, RECORD_KIND, { onChange, onServed: review, onError });
    const keyOptions = { fieldSelector: `metadata.name=${STORE_KEY.name}`, onChange: review, onError };
    const secrets = new WatchCache<{ data?: Record<string, string> }>(
      this.#client,
      { apiVersion: 'v1', plural: 'secrets' },
      keyOptions,
    );
    this.#caches = [records, secrets];
    void Promise.all([records.start(), secrets.start()]).then(() => {
      listed = true;
      review();
    });
  }

  async read(name: string): Promise<StoredRecord | undefined> {
    const object = await this.#client.get<RecordObject>(RECORD_KIND, name);
    return object && recordOf(object);
  }

  async write(
    name: string,
    { sealed, expiresAt }: SealedRecord,
    version: number | undefined,
  ): Promise<number | undefined> {
    const object: RecordObject = {
      apiVersion: RECORD_KIND.apiVersion,
      kind: RECORD_KIND.kind,
      metadata: { name, resourceVersion: version?.toString() },
      sealed,
      expiresAt: expiresAt === undefined ? undefined : new Date(expiresAt).toISOString(),
    };
    const writing =
      version === undefined ? this.#client.create(RECORD_KIND, object) : this.#client.replace(RECORD_KIND, object);
    return writing.then((written) => recordOf(written).version, lostRace);
  }

  remove(name: string, version: number): Promise<boolean> {
    return this.#client.deleteVersion(RECORD_KIND, name, String(version));
  }

  close(): void {
    for (const cache of this.#caches) cache.stop();
  }
}
