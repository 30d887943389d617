// Gathers the items of one turn of the event loop into one gRPC message.
const FULL_BYTES = 1024 * 1024;
/** An estimate of an item's size without its payload. */
const ITEM_BYTES = 512;

/** Returns the function that adds an item. A batch that reaches `FULL_BYTES` is sent at once. */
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
