// Cortex asks for no compression, but some servers and the proxies before them compress all the same.
import type { Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip, createZstdDecompress } from 'node:zlib';

const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
  ['zstd', createZstdDecompress],
]);

export const decoderFor = (encoding: string | string[]): Transform | undefined =>
  DECODERS.get(String(encoding).trim().toLowerCase())?.();
