// Masks well-known credential formats in the text of a JSON message, without parsing it.
import { joinParts, type Part } from '../../json/parts.ts';
import { maskOf, type Mask } from '../../telemetry/mask.ts';
import { protocolFields } from './protocol-fields.ts';
import { privateKeysIn } from './private-keys.ts';
import { tokensIn } from './tokens.ts';
import { urlPasswordsIn } from './url-passwords.ts';

export const MASK = '[REDACTED]';
/** Secrets are limited, because each takes time and memory, and a message can hold millions. */
const MAX_SECRETS = 250_000;

/** Returns a flag for each byte, so that secrets may overlap each other and the protocol's fields in any way. */
function markSecrets(message: Buffer): Buffer | undefined {
  // Latin-1 gives one character for each byte, so that offsets in the text are offsets in the message.
  const json = message.toString('latin1');
  let marks: Buffer | undefined;
  let count = 0;
  for (const secrets of [tokensIn(message, json), urlPasswordsIn(json), privateKeysIn(message, json)]) {
    for (const [start, end] of secrets) {
      if (++count > MAX_SECRETS) throw new RangeError(`it holds more than ${MAX_SECRETS} secrets`);
      (marks ??= Buffer.alloc(message.length + 1)).fill(1, start, end);
    }
  }
  return marks;
}

function masked(message: Buffer, marks: Buffer): Buffer {
  const parts: Part[] = [];
  let end = 0;
  for (let start; (start = marks.indexOf(1, end)) >= 0; end = marks.indexOf(0, start)) {
    parts.push(message.subarray(end, start), MASK);
  }
  return joinParts([...parts, message.subarray(end)]);
}

/**
 * Returns undefined when there was nothing to mask. Secrets that overlap get one mask. `method` says where the
 * protocol's own fields are. Throws on a message with too many secrets.
 */
export function redactSecrets(message: Buffer, method = ''): Buffer | undefined {
  const marks = markSecrets(message);
  if (!marks) return undefined;
  for (const [start, end] of protocolFields(message, method)) marks.fill(0, start, end);
  return marks.includes(1) ? masked(message, marks) : undefined;
}

/** Redacts plain text, such as a line of a server's stderr. Text with too many secrets is masked as a whole. */
export function redactText(text: string): string {
  try {
    const output = redactSecrets(Buffer.from(JSON.stringify(text)));
    return output ? (JSON.parse(output.toString()) as string) : text;
  } catch {
    return MASK;
  }
}

/** Masks what a server prints: first the well-known formats, and then the values in `secrets`. */
export function outputMask(secrets: string[]): Mask {
  const mask = maskOf(secrets);
  return (text) => mask(redactText(text));
}
