// How near two vectors are: exactly, and roughly from one bit for each dimension, which takes a tenth of the time.

export interface Vector {
  /** Of the length 1. Empty for a text that the model has refused. */
  parts: Float32Array;
  /** A bit for each part that is above zero. */
  signs: Int32Array;
}

export function vectorOf(parts: Float32Array): Vector {
  const signs = new Int32Array(Math.ceil(parts.length / 32));
  for (let at = 0; at < parts.length; at++) if ((parts[at] as number) > 0) (signs[at >> 5] as number) |= 1 << at;
  return { parts, signs };
}

export function cosine({ parts: a }: Vector, { parts: b }: Vector): number {
  if (a.length !== b.length) return 0;
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] as number) * (b[at] as number);
  return sum;
}

/** Counts the bits in pairs, then in fours, and then in bytes. */
function bitsIn(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const fours = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((fours + (fours >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** The share of the signs that differ is about the angle between the two, as a share of half a turn. */
export function roughCosine({ parts, signs: a }: Vector, { signs: b }: Vector): number {
  if (a.length === 0 || a.length !== b.length) return 0;
  let differing = 0;
  for (let at = 0; at < a.length; at++) differing += bitsIn((a[at] as number) ^ (b[at] as number));
  return Math.cos((Math.PI * differing) / parts.length);
}
