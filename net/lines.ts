// Splits a stream of bytes into lines, with a limit on their length.
import { joinParts } from '../json/parts.ts';

const NEWLINE = 0x0a;
/** How much is kept of each end of a line that is too long. */
export const EDGE_BYTES = 512;

export interface LineSink {
  line(bytes: Buffer): void;
  /** A line past the limit, of which only the two ends were kept. */
  overlong(head: Buffer, tail: Buffer): void;
  empty?(): void;
}

/** Never decodes the bytes, so a character that straddles two chunks stays whole. */
export class LineSplitter {
  readonly #sink: LineSink;
  readonly #limit: number;
  #pieces: Buffer[] = [];
  #length = 0;
  #head: Buffer | undefined;

  constructor(limit: number, sink: LineSink) {
    this.#limit = limit;
    this.#sink = sink;
  }

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = start < chunk.length ? chunk.indexOf(NEWLINE, start) : -1) {
      this.#add(chunk.subarray(start, end));
      this.flush();
      start = end + 1;
    }
    if (start < chunk.length) this.#add(chunk.subarray(start));
  }

  /** Ends the current line. */
  flush(): void {
    const [pieces, head] = [this.#pieces, this.#head];
    this.#pieces = [];
    this.#length = 0;
    this.#head = undefined;
    const bytes = pieces.length === 1 ? (pieces[0] as Buffer) : joinParts(pieces);
    if (head) this.#sink.overlong(head, bytes);
    else if (bytes.length > 0) this.#sink.line(bytes);
    else this.#sink.empty?.();
  }

  #add(piece: Buffer): void {
    this.#pieces.push(piece);
    this.#length += piece.length;
    if (this.#length <= this.#limit) return;
    this.#head ??= Buffer.concat(this.#pieces, Math.min(EDGE_BYTES, this.#length));
    const ends = this.#pieces.slice(-EDGE_BYTES).map((one) => one.subarray(-EDGE_BYTES));
    this.#pieces = [Buffer.concat(ends).subarray(-EDGE_BYTES)];
  }
}

/** Yields each line as text, empty lines too. A last line with no line break is dropped unless `keepLast` is set. */
export async function* readLines(chunks: AsyncIterable<Buffer>, { limit = Infinity, keepLast = false } = {}) {
  const lines: string[] = [];
  const splitter = new LineSplitter(limit, {
    line: (bytes) => lines.push(bytes.toString()),
    empty: () => lines.push(''),
    overlong() {
      throw new SyntaxError(`a later line is longer than ${limit / 2 ** 20} MiB`);
    },
  });
  for await (const chunk of chunks) {
    splitter.push(chunk);
    yield* lines.splice(0);
  }
  if (keepLast) splitter.flush();
  yield* lines.filter(Boolean);
}

/** Yields the values of a stream that has one JSON text on each line. */
export async function* jsonLines<T>(chunks: AsyncIterable<Buffer>): AsyncGenerator<T> {
  for await (const line of readLines(chunks)) if (line) yield JSON.parse(line) as T;
}
