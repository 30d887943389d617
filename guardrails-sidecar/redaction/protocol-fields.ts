// Finds the strings that a program reads, not a model. Masking such a string would break a retry, a login or a file.
import { COMMA, OPEN_OBJECT, skipSpace, skipString, skipValue } from '../../json/scan.ts';
import { QUOTE } from '../../json/strings.ts';
import type { Span } from './span.ts';

/** `true` marks a field. The shape of an object also stands for an array of such objects. */
interface Shape {
  [key: string]: Shape | true;
}

const BINARY: Shape = { data: true, resource: { blob: true } };
/** In sampling, a block may be a tool's result with blocks of its own. */
const MESSAGES: Shape = { content: { ...BINARY, content: BINARY } };
const ELICITATION: Shape = { url: true, elicitationId: true, _meta: { progressToken: true } };
const SAMPLING: Shape = { messages: MESSAGES, _meta: { progressToken: true } };
const RESULT: Shape = {
  requestState: true,
  taskId: true,
  result: { content: BINARY },
  nextCursor: true,
  content: BINARY,
  contents: { blob: true },
  messages: MESSAGES,
  inputRequests: { '*': { params: { ...ELICITATION, ...SAMPLING } } },
};

/** The shapes of a server's own `params`, and of an error. Under any other method the message is a result. */
const SHAPES = new Map<string, Shape>([
  ['notifications/progress', { progressToken: true }],
  ['notifications/message', {}],
  ['elicitation/create', ELICITATION],
  ['sampling/createMessage', SAMPLING],
  ['error', { data: { elicitations: ELICITATION } }],
]);

const OPEN_ARRAY = 0x5b;

function* inObject(bytes: Buffer, open: number, shape: Shape): Generator<Span> {
  for (let at = open; at === open || bytes[at] === COMMA; at = skipValue(bytes, at)) {
    const keyStart = skipSpace(bytes, at + 1);
    if (bytes[keyStart] !== QUOTE) return;
    const keyEnd = skipString(bytes, keyStart);
    const key = bytes.toString('latin1', keyStart + 1, keyEnd - 1);
    const inner = Object.hasOwn(shape, key) ? shape[key] : shape['*'];
    at = skipSpace(bytes, skipSpace(bytes, keyEnd) + 1);
    if (inner) yield* inValue(bytes, at, inner);
  }
}

function* inValue(bytes: Buffer, start: number, shape: Shape | true): Generator<Span> {
  if (shape === true) {
    if (bytes[start] === QUOTE) yield [start, skipString(bytes, start)];
  } else if (bytes[start] === OPEN_OBJECT) yield* inObject(bytes, start, shape);
  else if (bytes[start] === OPEN_ARRAY) {
    for (let at = start; at === start || bytes[at] === COMMA; at = skipValue(bytes, at)) {
      at = skipSpace(bytes, at + 1);
      if (bytes[at] === OPEN_OBJECT) yield* inObject(bytes, at, shape);
    }
  }
}

/** Only a field in its own place counts: a `requestState` within structured content is text like any other. */
export function* protocolFields(message: Buffer, method: string): Generator<Span> {
  try {
    yield* inValue(message, skipSpace(message, 0), SHAPES.get(method) ?? RESULT);
  } catch {
    // What follows JSON that is cut short or nested too deeply has no known place, so it is redacted.
  }
}
