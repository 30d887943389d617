// The greatest sizes and counts that memory accepts or returns. Lengths of text are in UTF-16 code units.
export const MAX = {
  note: 20_000,
  document: 500_000,
  chunk: 2000,
  chunks: 2000,
  /** Index keys of one entry. Replacing an entry holds twice as many in one transaction, and so in MongoDB's cache. */
  terms: 100_000,
  title: 200,
  source: 500,
  tag: 50,
  tags: 20,
  query: 1000,
  queryTerms: 32,
  hits: 25,
  skipped: 475,
  versions: 20,
  snippet: 300,
  recall: 20_000,
  page: 100,
  depth: 4,
  nodes: 50,
  relations: 100,
  /** Room for the longest document with every character written as a JSON escape. */
  bodyBytes: 4 * 2 ** 20,
} as const;
