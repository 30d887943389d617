// What the finders of secrets share: a range of text, and a search from an offset.

/** Offsets in JSON text. A span lies within one string, and splits no escape. */
export type Span = [start: number, end: number];

export function matchAt(pattern: RegExp, json: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(json);
}
