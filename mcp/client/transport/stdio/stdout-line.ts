// Finds the messages in one line of a stdio server's output, where servers also print banners and progress bars.
import { COMMA, skipValue } from '../../../../json/scan.ts';
import { readServerMessages, type ServerMessage } from '../parse.ts';

interface StdoutLine {
  messages: ServerMessage[];
  /** What the server printed around the messages. */
  text?: Buffer;
  /** The line from the start of a message that cannot be read, and the reason. */
  broken?: { bytes: Buffer; error: unknown };
}

export const MESSAGE_START = /\{\s*"(?:jsonrpc|id|method|params|result|error)"\s*:/;
/** Text that leaves a terminal's line empty: a carriage return, colour codes, a byte order mark. */
// oxlint-disable-next-line no-control-regex
const EMPTY_LINE = /(?:^|\r)(?:[ \t]|\u001B\[[\d;?]*[A-Za-z]|\u00EF\u00BB\u00BF)*$/;
/** After other text, a message may be a quotation in a log, so only the kinds that servers send are accepted. */
const FROM_SERVER =
  /"(?:result|error)"\s*:|"method"\s*:\s*"(?:ping|roots|sampling|elicitation|notifications\/(?!cancelled|initialized|roots))/;
/** A message is only quoted if it follows a label such as `Received request: `, or a key of a JSON log. */
const LOG_LABEL = /(?:\b(?:received|sent|sending)[a-z ]*|"):\s*$/i;
/** A try may read to the end of the line, so the number of tries is bounded. */
const MAX_TRIES = 16;

/** Returns undefined if the object that opens at `start` is never closed. */
function endOfObject(line: Buffer, start: number): number | undefined {
  try {
    let end = skipValue(line, start + 1);
    while (line[end] === COMMA) end = skipValue(line, end + 1);
    return end < line.length ? end + 1 : undefined;
  } catch {
    return undefined;
  }
}

function searchLine(line: Buffer): StdoutLine {
  const characters = line.toString('latin1');
  const found: StdoutLine = { messages: [] };
  const text: Buffer[] = [];
  let textStart = 0;
  for (let from = 0, tries = 0; tries < MAX_TRIES; tries++) {
    const start = from + characters.slice(from).search(MESSAGE_START);
    if (start < from) break;
    const [before, end] = [characters.slice(Math.max(start - 256, 0), start), endOfObject(line, start)];
    from = end ?? start + 1;
    if (!EMPTY_LINE.test(before) && (LOG_LABEL.test(before) || !FROM_SERVER.test(characters.slice(start, end))))
      continue;
    text.push(line.subarray(textStart, start));
    textStart = end ?? line.length;
    try {
      found.messages.push(...readServerMessages(line.subarray(start, end)));
    } catch (error) {
      found.broken ??= { bytes: line.subarray(start), error };
    }
  }
  return { ...found, text: Buffer.concat([...text, line.subarray(textStart)]) };
}

export function readStdoutLine(line: Buffer): StdoutLine {
  try {
    const messages = readServerMessages(line);
    // An empty progress bar, `[   ]`, reads as an empty batch.
    return messages.length > 0 ? { messages } : searchLine(line);
  } catch {
    return searchLine(line);
  }
}
