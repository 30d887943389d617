// JSON with its long strings cut short. Agents write whole files as arguments, and most are passed on unread.
import { randomUUID } from 'node:crypto';
import { joinParts, type Part } from './parts.ts';
import { COLON, skipSpace } from './scan.ts';
import { BACKSLASH, isEscaped, QUOTE } from './strings.ts';
import { stringValidator } from './validate.ts';
import { eachString } from './walk.ts';

const LONG_BYTES = 32 * 1024;
/** Even in escapes of six bytes, this holds the longest start of a URL that `rewriteLoopback` reads. */
const KEPT_BYTES = 8 * 1024;
const LONGEST_ESCAPE = 6;

interface Cut {
  /** The whole string, with its quotes. */
  literal: Buffer;
  /** Where the string ends in the whole text, and where in the abridged one. */
  end: number;
  abridgedEnd: number;
}

/** The nearest place at or before `from` that splits no character and no escape of a valid string. */
function boundary(bytes: Buffer, from: number): number {
  let at = from;
  while (((bytes[at] as number) & 0xc0) === 0x80) at--;
  const near = bytes.subarray(at - LONGEST_ESCAPE, at).lastIndexOf(BACKSLASH);
  if (near < 0) return at;
  const backslash = at - LONGEST_ESCAPE + near;
  return isEscaped(bytes, backslash) ? backslash - 1 : backslash;
}

/** In a parsed abridged text, makes each string that was cut a property whose value comes from `read`, when it is first read. */
export function deferCuts(root: unknown, mark: string, read: (cut: number) => string): void {
  eachString(root, (text, holder, key) => {
    if (!text.includes(mark)) return;
    const cut = Number(text.split(mark)[1]);
    let known: { value: unknown } | undefined;
    Object.defineProperty(holder, key, {
      get: () => (known ??= { value: read(cut) }).value,
      set(other: unknown) {
        known = { value: other };
      },
    });
  });
}

export class Abridged {
  /** A string that was cut keeps its start, and then has `mark` and its number. */
  readonly bytes: Buffer;
  /** It is random, so that no string of the sender's holds it. It is empty if nothing was cut. */
  readonly mark: string;
  readonly #whole: Buffer;
  readonly #cuts: Cut[] = [];

  /** Throws a SyntaxError unless every string is valid, so `whole` is valid JSON exactly when `bytes` is. */
  constructor(whole: Buffer) {
    const [endOf, mark, parts] = [stringValidator(whole), `${randomUUID()}:`, [] as Part[]];
    let [copied, length] = [0, 0];
    for (let end = 0, start; (start = whole.indexOf(QUOTE, end)) >= 0;) {
      end = endOf(start);
      if (end - start < LONG_BYTES || whole[skipSpace(whole, end)] === COLON) continue;
      const [kept, ending] = [
        whole.subarray(copied, boundary(whole, start + KEPT_BYTES)),
        `${mark}${parts.length / 2}"`,
      ];
      parts.push(kept, ending);
      [copied, length] = [end, length + kept.length + ending.length];
      this.#cuts.push({ literal: whole.subarray(start, end), end, abridgedEnd: length });
    }
    this.#whole = whole;
    this.bytes = parts.length > 0 ? joinParts([...parts, whole.subarray(copied)]) : whole;
    this.mark = parts.length > 0 ? mark : '';
  }

  /** Makes the value that was parsed from `bytes` read as if it had been parsed from the whole text. */
  restore(value: unknown): void {
    if (this.mark) deferCuts(value, this.mark, (cut) => JSON.parse(String(this.#cuts[cut]?.literal)) as string);
  }

  /** The whole text of a value, given its view of `bytes`. */
  wholeOf(view: Buffer): Buffer {
    const inWhole = (at: number): number => {
      const { end = 0, abridgedEnd = 0 } = this.#cuts.findLast((cut) => cut.abridgedEnd <= at) ?? {};
      return at + end - abridgedEnd;
    };
    const start = view.byteOffset - this.bytes.byteOffset;
    return this.#whole.subarray(inWhole(start), inWhole(start + view.length));
  }
}
