const FULL_BYTES = 1024 * 1024;
/** Stands for the fields around a payload. */
const ITEM_BYTES = 512;

/** Gathers the items of one event-loop turn into one message. A large payload sends it at once. */
export function batcher<T>(send: (items: T[]) => void): (item: T, payload?: Buffer) => void {
  let items: T[] = [];
  let bytes = 0;
  const flush = (): void => {
    const batch = items;
    items = [];
    bytes = 0;
    if (batch.length > 0) send(batch);
  };
  return (item, payload) => {
    if (items.push(item) === 1) setImmediate(flush);
    bytes += ITEM_BYTES + (payload?.length ?? 0);
    if (bytes >= FULL_BYTES) flush();
  };
}
