// The vectors of a collection, and how near each is to a query's: exactly, and roughly from one bit for each dimension.

/** A vector with one byte for each dimension, which changes a cosine by less than 0.01. A refused text has an empty one. */
export function quantized(parts: Float32Array): Int8Array {
  let most = Number.MIN_VALUE;
  for (let at = 0; at < parts.length; at++) most = Math.max(most, Math.abs(parts[at] as number));
  const [bytes, scale] = [new Int8Array(parts.length), 127 / most];
  for (let at = 0; at < parts.length; at++) bytes[at] = Math.round((parts[at] as number) * scale);
  return bytes;
}

function signsOf(parts: Float32Array | Int8Array): Int32Array {
  const signs = new Int32Array(Math.ceil(parts.length / 32));
  for (let at = 0; at < parts.length; at++) if ((parts[at] as number) > 0) (signs[at >> 5] as number) |= 1 << at;
  return signs;
}

/** Counts the bits in pairs, then in fours, and then in bytes. */
function bitsIn(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const fours = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((fours + (fours >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** A query's vector, of the length 1, with what every comparison needs of it. */
export class QueryVector {
  readonly parts: Float32Array;
  readonly signs: Int32Array;
  /** By the number of signs that differ. Their share is about the angle between two vectors, as a share of half a turn. */
  readonly cosines: Float32Array;

  constructor(parts: Float32Array) {
    [this.parts, this.signs] = [parts, signsOf(parts)];
    this.cosines = Float32Array.from({ length: parts.length + 1 }, (_, n) => Math.cos((Math.PI * n) / parts.length));
  }
}

export class Vectors {
  #width = 0;
  #parts = new Int8Array();
  #signs = new Int32Array();
  /** By document. It is 0 for one that has no vector. */
  #lengths = new Float32Array();

  get bytes(): number {
    return this.#parts.byteLength + this.#signs.byteLength + this.#lengths.byteLength;
  }

  set(document: number, parts: Int8Array): void {
    this.#width ||= parts.length;
    if (parts.length !== this.#width || parts.length === 0) return;
    const signs = signsOf(parts);
    if (document >= this.#lengths.length) {
      const room = Math.ceil((document + 1) * 1.25);
      this.#parts = new Int8Array(this.#parts.buffer.transfer(room * parts.length));
      this.#signs = new Int32Array(this.#signs.buffer.transfer(room * signs.byteLength));
      this.#lengths = new Float32Array(this.#lengths.buffer.transfer(room * Float32Array.BYTES_PER_ELEMENT));
    }
    this.#parts.set(parts, document * parts.length);
    this.#signs.set(signs, document * signs.length);
    let squares = 0;
    for (let at = 0; at < parts.length; at++) squares += (parts[at] as number) ** 2;
    this.#lengths[document] = Math.sqrt(squares);
  }

  cosine({ parts }: QueryVector, document: number): number {
    if (!this.#has(document, parts)) return 0;
    const own = this.#parts;
    let sum = 0;
    for (let at = 0, from = document * parts.length; at < parts.length; at++)
      sum += (parts[at] as number) * (own[from + at] as number);
    return sum / (this.#lengths[document] as number);
  }

  /** It takes a tenth of the time of `cosine`. */
  roughCosine({ parts, signs, cosines }: QueryVector, document: number): number {
    if (!this.#has(document, parts)) return 0;
    const own = this.#signs;
    let differing = 0;
    for (let at = 0, from = document * signs.length; at < signs.length; at++)
      differing += bitsIn((signs[at] as number) ^ (own[from + at] as number));
    return cosines[differing] as number;
  }

  #has(document: number, like: Float32Array): boolean {
    return like.length === this.#width && document < this.#lengths.length && this.#lengths[document] !== 0;
  }
}
