// Finding the end of a JSON string, which is where a scanner spends nearly all its time on a large message.

export const QUOTE = 0x22;
export const BACKSLASH = 0x5c;
const QUOTES = 0x22_22_22_22;
const BACKSLASHES = 0x5c_5c_5c_5c;

/** A native search costs about as much as reading this many bytes here. */
const WORTH_A_SEARCH = 64;
/** How far to read without a native search once quotes are dense, as in source code and in JSON within JSON. */
const STRETCH = 4096;

export function isEscaped(bytes: Buffer, at: number): boolean {
  let before = at - 1;
  while (bytes[before] === BACKSLASH) before--;
  return (at - before) % 2 === 0;
}

/** Sets the top bit of each byte of `word` that equals the same byte of `wanted`. */
function matching(word: number, wanted: number): number {
  const difference = word ^ wanted;
  return ~(((difference & 0x7f_7f_7f_7f) + 0x7f_7f_7f_7f) | difference) & 0x80_80_80_80;
}

/** Reads four bytes at a time, past the quotes that follow a lone backslash. `from` must not follow a backslash. */
function skipEscapedQuotes(view: DataView, from: number): number {
  const end = Math.min(from + STRETCH, view.byteLength - 4);
  let at = from;
  for (let earlier = 0; at < end; at += 4) {
    const word = view.getInt32(at, true);
    const backslashes = matching(word, BACKSLASHES);
    const escaped = ((backslashes << 8) | (earlier >>> 24)) & ~((backslashes << 16) | (earlier >>> 16));
    if ((matching(word, QUOTES) & ~escaped) !== 0) break;
    earlier = backslashes;
  }
  return at;
}

/** The index of the quote that closes the string in which `from` lies, or the end of the bytes. */
export function stringEnd(bytes: Buffer, from: number): number {
  let at = from;
  for (const near = Math.min(from + WORTH_A_SEARCH, bytes.length); at < near; at++) {
    if (bytes[at] === QUOTE && !isEscaped(bytes, at)) return at;
  }
  let view: DataView | undefined;
  for (let quote = bytes.indexOf(QUOTE, at); quote >= 0; quote = bytes.indexOf(QUOTE, at)) {
    if (!isEscaped(bytes, quote)) return quote;
    if (quote - at > WORTH_A_SEARCH) at = quote + 1;
    else at = skipEscapedQuotes((view ??= new DataView(bytes.buffer, bytes.byteOffset, bytes.length)), quote + 1);
  }
  return bytes.length;
}
