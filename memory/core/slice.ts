// Cuts and shortens text without splitting a character.
/** The nearest offset at or before `offset` that does not fall inside a surrogate pair. */
export function characterStart(text: string, offset: number): number {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff ? offset - 1 : offset;
}

/** Like `slice`, but never leaves half a character. */
export const slice = (text: string, start: number, end: number): string =>
  text.slice(characterStart(text, start), characterStart(text, end));

export const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();

export const shorten = (text: string, length: number): string =>
  text.length <= length ? text : `${slice(text, 0, length - 1).trimEnd()}…`;
