// Matches globs, in which `*` is any run of characters and `?` is one character.

/** The match never backtracks past the last star, so no glob runs long. */
export function matchesGlob(glob: string, text: string): boolean {
  let [g, t, star, resume] = [0, 0, -1, 0];
  while (t < text.length) {
    if (glob[g] === '*') [star, resume] = [g++, t];
    else if (glob[g] === '?' || glob[g] === text[t]) [g, t] = [g + 1, t + 1];
    else if (star >= 0) [g, t] = [star + 1, ++resume];
    else return false;
  }
  while (glob[g] === '*') g++;
  return g === glob.length;
}

/** False only when no text matches both. */
export function mayOverlap(one: string, other: string): boolean {
  const [a, b] = [one.split(/[*?]/), other.split(/[*?]/)];
  if (a.length === 1) return matchesGlob(other, one);
  if (b.length === 1) return matchesGlob(one, other);
  const [headA = '', headB = '', tailA = '', tailB = ''] = [a[0], b[0], a.at(-1), b.at(-1)];
  return (headA.startsWith(headB) || headB.startsWith(headA)) && (tailA.endsWith(tailB) || tailB.endsWith(tailA));
}

/** What follows the server's name and the separator, when the glob is written with such a prefix. */
export function afterPrefix(glob: string, server: string, separator: '_' | '+'): string | undefined {
  const at = glob.indexOf(separator);
  return at > 0 && matchesGlob(glob.slice(0, at), server) ? glob.slice(at + 1) : undefined;
}
