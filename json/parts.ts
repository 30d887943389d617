// JSON text in pieces, so that large ones can be passed on without being copied.

/** A run of JSON text. */
export type Part = Buffer | string;

const SWEEP_BYTES = 8 * 1024 * 1024;
let unswept = 0;

/**
 * Buffers hardly fill V8's young space, so left alone they pile up until a full collection, and each new one needs
 * fresh pages. A young collection after every few messages frees them while they are cheap to free and to reuse. It
 * happens only in a process that has asked for it, as cli/heap.ts does.
 */
export function countGarbage(bytes: number): void {
  unswept += bytes;
  if (unswept < SWEEP_BYTES) return;
  unswept = 0;
  globalThis.gc?.({ type: 'minor' });
}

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
