// What search needs of a model: a vector for each text, which lies near those of texts that mean the same.

export interface Embedder extends AsyncDisposable {
  /** How many texts to give it at once while indexing, so that a query does not wait long behind them. */
  batchSize: number;
  /** Each vector has the length 1, so that the product of two is their cosine. A text that is refused gets an empty one. */
  embed(texts: string[]): Promise<Float32Array[]>;
}

export function normalized(vector: Float32Array): Float32Array {
  const length = Math.hypot(...vector) || 1;
  return vector.map((part) => part / length);
}
