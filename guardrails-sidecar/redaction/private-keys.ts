// Finds PEM private keys. A header alone is no secret, because code that reads or writes keys often mentions one.
import { stringEnd } from '../../json/strings.ts';
import { matchAt, type Span } from './span.ts';

const LABEL = '[A-Z0-9 ]{0,32}PRIVATE KEY(?: BLOCK)?-----';
const HEADER = new RegExp(`-----BEGIN ${LABEL}`, 'g');
/** Some encoders of JSON escape the last three characters of base64. */
const BASE64 = String.raw`(?:[A-Za-z0-9+/=]|\\{1,8}(?:/|u00(?:2[bBfF]|3[dD]))){1,4096}`;
/** A line break is matched only so that the n of `\n` starts no run. */
const PIECE = new RegExp(String.raw`(${BASE64})|(-----END ${LABEL})|(-----(?:BEGIN|END))|\\[nrt]`, 'g');
const BLANK = /^(?:[ \\]|(?<=\\)[nrt])*$/;

/** Room between two lines for quotes, line numbers, a file's name, or the fields before an encrypted key. */
const LONGEST_GAP = 256;
const FULL_LINE = 40;
const SHORT_LINE = 16;
/** How DER and OpenSSH's format begin. */
const KEY_START = /^\+?(?:MI[G-I]|M[C-H].C|b3BlbnNzaC1r)/;
/** Encrypted keys and PGP keys begin with no fixed bytes, so they are known by these words in the header. */
const OPAQUE = /DEK-Info|PGP/;

/** `before` is the header and all that stands between the header and `run`. */
function isFirstLine(run: string, adjacent: boolean, before: string): boolean {
  if (run.length < FULL_LINE) return run.length >= SHORT_LINE && KEY_START.test(run);
  return adjacent || KEY_START.test(run) || OPAQUE.test(before);
}

/** Where the first line of the key ends, if a key follows the header in `text`. */
function firstLineEnd(text: string, from: number): number | undefined {
  for (let at = from, piece; (piece = matchAt(PIECE, text, at)); at = piece.index + piece[0].length) {
    const [, run, footer, marker] = piece;
    if (footer || marker || piece.index - from > LONGEST_GAP) break;
    if (!run || run.length < SHORT_LINE) continue;
    if (isFirstLine(run, BLANK.test(text.slice(from, piece.index)), text.slice(0, piece.index))) {
      return piece.index + run.length;
    }
  }
  return undefined;
}

/** Where the key ends: after the footer or, when the key is cut short, after its last line. */
function keyEnd(text: string, from: number): number {
  let [end, open] = [from, true];
  for (let at = from, piece; (piece = matchAt(PIECE, text, at));) {
    const [whole, run, footer, marker] = piece;
    if (marker || piece.index - end > LONGEST_GAP) break;
    at = piece.index + whole.length;
    if (footer) return at;
    if (!run) continue;
    const isLine: boolean = run.length >= FULL_LINE || (open && BLANK.test(text.slice(end, piece.index)));
    if (isLine) end = at;
    open = isLine && run.length >= SHORT_LINE;
  }
  return end;
}

export function* privateKeysIn(bytes: Buffer, json: string): Generator<Span> {
  let closingQuote = -1;
  for (let from = 0, header; (header = matchAt(HEADER, json, from));) {
    const start = header.index;
    if (closingQuote < start) closingQuote = stringEnd(bytes, start);
    const text = json.slice(start, closingQuote);
    const firstLine = firstLineEnd(text, header[0].length);
    from = start + (firstLine ? keyEnd(text, firstLine) : header[0].length);
    if (firstLine) yield [start, from];
  }
}
