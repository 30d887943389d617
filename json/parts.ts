// JSON text in parts, so that a large part can be passed on without being copied.

/** A run of JSON text. */
export type Part = Buffer | string;

let garbageListener = (_bytes: number): void => {};

/** Lets the process decide when to collect garbage, as cli/heap.ts does. */
export function onGarbage(listener: (bytes: number) => void): void {
  garbageListener = listener;
}

/** Reports that a message of this size is passing through, and that its copies will soon be garbage. */
export const countGarbage = (bytes: number): void => garbageListener(bytes);

export const bytesOf = (part: Part): Buffer => (typeof part === 'string' ? Buffer.from(part) : part);

export function byteLengthOf(parts: Part[]): number {
  let length = 0;
  for (const part of parts) length += typeof part === 'string' ? Buffer.byteLength(part) : part.length;
  return length;
}

export function joinParts(parts: Part[], length = byteLengthOf(parts)): Buffer {
  countGarbage(length);
  const joined = Buffer.allocUnsafe(length);
  let at = 0;
  for (const part of parts) {
    if (typeof part === 'string') at += joined.write(part, at);
    else {
      joined.set(part, at);
      at += part.length;
    }
  }
  return joined;
}
