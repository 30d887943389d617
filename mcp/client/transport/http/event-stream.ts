// Server-sent events as bytes. The library finds the fields, and the bulk of a long line goes round it.
import { createParser, type EventSourceParser } from 'eventsource-parser';
import { joinParts } from '../../../../json/parts.ts';

/** No byte is read as this character. Two of them enclose the number of a run that was set aside. */
const MARK = '\u0100';
/** Enough of a run for the parser to see a field's name in it. */
const HEAD_BYTES = 16;
const WORTH_SETTING_ASIDE = 4096;
const [LF, CR] = [0x0a, 0x0d];

export class EventStream {
  /** Where to resume, and after how long, when the server numbered its events. */
  lastEventId: string | undefined;
  retryMs: number | undefined;
  readonly #parser: EventSourceParser;
  #aside: Buffer[] = [];

  constructor(onEvent: (data: Buffer, name: string) => void) {
    this.#parser = createParser({
      onEvent: ({ data, event = 'message', id }) => {
        this.lastEventId = id ?? this.lastEventId;
        onEvent(this.#bytesOf(data), event);
      },
      onRetry: (ms) => (this.retryMs = ms),
    });
  }

  /** Says when nothing of the stream is held any more, as after a keep-alive. */
  feed(chunk: Buffer): 'between events' | undefined {
    if (chunk.length >= WORTH_SETTING_ASIDE && !chunk.includes(LF) && !chunk.includes(CR)) {
      const number = this.#aside.push(chunk.subarray(HEAD_BYTES)) - 1;
      this.#parser.feed(`${chunk.toString('latin1', 0, HEAD_BYTES)}${MARK}${number}${MARK}`);
      return undefined;
    }
    // Latin-1 maps bytes to characters one to one, so events come out as the bytes that went in.
    const text = chunk.toString('latin1');
    this.#parser.feed(text);
    if (!text.endsWith('\n\n') && !text.endsWith('\n\r\n')) return undefined;
    this.#aside = [];
    return 'between events';
  }

  #bytesOf(data: string): Buffer {
    const aside = this.#aside;
    if (aside.length === 0) return Buffer.from(data, 'latin1');
    this.#aside = [];
    const pieces = data.split(MARK);
    return joinParts(
      pieces.map((piece, at) => (at % 2 ? (aside[Number(piece)] as Buffer) : Buffer.from(piece, 'latin1'))),
    );
  }
}
