// One line of a stdio server's standard output. It should hold one message, but servers also print banners and progress.
import { readServerMessages, type ServerMessage } from '../parse.ts';

export interface StdoutLine {
  messages: ServerMessage[];
  /** What the server printed before them. */
  text?: Buffer;
  /** A part that starts as a message does, and why it cannot be read. */
  broken?: { bytes: Buffer; error: unknown };
}

const MESSAGE_START = /\{\s*"(?:jsonrpc|id|method|params|result|error)"\s*:/g;
/** Before a message, these leave the line of a terminal empty: a carriage return, colour codes, a byte order mark. */
// oxlint-disable-next-line no-control-regex
const EMPTY_LINE = /(?:^|\r)(?:[ \t]|\u001B\[[\d;?]*[A-Za-z]|\u00EF\u00BB\u00BF)*$/;
/** Each try reads to the end of the line, so their number is bounded. */
const MAX_TRIES = 4;

function searchLine(line: Buffer): StdoutLine {
  const characters = line.toString('latin1');
  let broken: StdoutLine['broken'];
  for (const { index } of characters.matchAll(MESSAGE_START).take(MAX_TRIES)) {
    const [text, bytes] = [line.subarray(0, index), line.subarray(index)];
    const alone = EMPTY_LINE.test(characters.slice(Math.max(index - 256, 0), index));
    try {
      // After other words, a request is a server's log of what it received. A reply is known by its id.
      return { messages: readServerMessages(bytes).filter(({ type }) => alone || type === 'reply'), text };
    } catch (error) {
      if (alone) broken ??= { bytes, error };
    }
  }
  return { messages: [], text: broken ? line.subarray(0, -broken.bytes.length) : line, broken };
}

export function readStdoutLine(line: Buffer): StdoutLine {
  try {
    const messages = readServerMessages(line);
    return messages.length > 0 ? { messages } : { messages, text: line };
  } catch {
    return searchLine(line);
  }
}
