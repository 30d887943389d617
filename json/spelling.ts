// What a key may be taken for by a decoder that is less strict than JSON.

/** Go reads a key in any case, and other decoders take `repoName` and `repo-name` for `repo_name`, or stop at a NUL. */
export const spellingOf = (key: string): string =>
  key
    .replace(/\0.*/s, '')
    .normalize('NFKC')
    .toUpperCase()
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N}]/gu, '');
