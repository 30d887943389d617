// JSON objects that stay bytes. Only the members that someone asks for are ever parsed.
import { parseExact, type JsonObject } from './exact.ts';
import { bytesOf, joinParts, type Part } from './parts.ts';
import { CLOSE_OBJECT, COLON, COMMA, OPEN_OBJECT, skipSpace, skipString, skipValue } from './scan.ts';
import { QUOTE } from './strings.ts';
import { validator } from './validate.ts';

type Member = Part | RawObject;

/** The keys of nearly every reply. Comparing bytes costs less than making a string and hashing it. */
const USUAL_KEYS = ['id', 'result', 'jsonrpc', 'content', 'isError', '_meta', 'resultType', 'structuredContent'];

function spells(bytes: Buffer, start: number, key: string): boolean {
  for (let at = 0; at < key.length; at++) if (bytes[start + at] !== key.charCodeAt(at)) return false;
  return true;
}

/** `start` and `end` include the quotes. */
function keyAt(bytes: Buffer, start: number, end: number): string {
  for (const key of USUAL_KEYS) if (key.length === end - start - 2 && spells(bytes, start + 1, key)) return key;
  return JSON.parse(bytes.toString('utf8', start, end)) as string;
}

function expect(bytes: Buffer, from: number, wanted: number): number {
  const at = skipSpace(bytes, from);
  if (bytes[at] !== wanted) throw new SyntaxError(`expected ${String.fromCharCode(wanted)} at byte ${at} of the JSON`);
  return at;
}

interface Input {
  bytes: Buffer;
  /** Finds the end of the value that starts at an index. */
  skip(from: number): number;
}

function scanMembers(input: Input, from: number, members: Map<string, Member>, descend?: string): number {
  const { bytes } = input;
  let at = skipSpace(bytes, expect(bytes, from, OPEN_OBJECT) + 1);
  if (bytes[at] === CLOSE_OBJECT) return at + 1;
  for (;;) {
    const keyStart = expect(bytes, at, QUOTE);
    const keyEnd = skipString(bytes, keyStart);
    const key = keyAt(bytes, keyStart, keyEnd);
    const start = skipSpace(bytes, expect(bytes, keyEnd, COLON) + 1);
    if (key === descend && bytes[start] === OPEN_OBJECT) {
      const inner = new Map<string, Member>();
      at = skipSpace(bytes, scanMembers(input, start, inner));
      members.set(key, new RawObject(inner));
    } else {
      at = input.skip(start);
      if (at === start) throw new SyntaxError(`expected a value at byte ${at} of the JSON`);
      members.set(key, bytes.subarray(start, at));
    }
    if (bytes[at] !== COMMA) return expect(bytes, at, CLOSE_OBJECT) + 1;
    at++;
  }
}

function scanWhole(input: Input, descend: string | undefined): RawObject {
  const members = new Map<string, Member>();
  const end = skipSpace(input.bytes, scanMembers(input, 0, members, descend));
  if (end < input.bytes.length) throw new SyntaxError(`unexpected text at byte ${end} of the JSON`);
  return new RawObject(members);
}

export class RawObject {
  static readonly empty = new RawObject(new Map());
  readonly #members: Map<string, Member>;

  constructor(members: Map<string, Member>) {
    this.#members = members;
  }

  /** Splits JSON that is known to be valid. The member named `descend` is split in the same pass, to save a second. */
  static scan(bytes: Buffer, descend?: string): RawObject {
    return scanWhole({ bytes, skip: (from) => skipValue(bytes, from) }, descend);
  }

  /** Like `scan`, for bytes from outside: it throws a SyntaxError unless all of them are valid JSON. */
  static validate(bytes: Buffer, descend?: string): RawObject {
    return scanWhole({ bytes, skip: validator(bytes) }, descend);
  }

  static of(fields: JsonObject): RawObject {
    return RawObject.empty.with(fields);
  }

  get size(): number {
    return this.#members.size;
  }

  has(key: string): boolean {
    return this.#members.has(key);
  }

  get(key: string): unknown {
    const member = this.#members.get(key);
    if (member instanceof RawObject) return member.parse();
    return member === undefined ? undefined : parseExact(member);
  }

  isObject(key: string): boolean {
    const member = this.#members.get(key);
    return member instanceof RawObject || member?.[0] === OPEN_OBJECT || member?.[0] === '{';
  }

  /** The member, if it is an object. */
  object(key: string): RawObject | undefined {
    const member = this.isObject(key) ? this.#members.get(key) : undefined;
    if (member === undefined || member instanceof RawObject) return member;
    return RawObject.scan(bytesOf(member));
  }

  /** The member's JSON text. A member that was scanned and not split gives a view of the original bytes. */
  bytes(key: string): Buffer | undefined {
    const member = this.#members.get(key);
    if (member instanceof RawObject) return member.toBuffer();
    return member === undefined ? undefined : bytesOf(member);
  }

  /** Whether the member's JSON text holds this text: a quick way to learn that it need not be parsed. */
  mentions(key: string, text: string): boolean {
    return this.bytes(key)?.includes(text) ?? false;
  }

  /** A copy with these members set. `undefined` removes one, and a Buffer is taken as JSON text. */
  with(fields: JsonObject): RawObject {
    const members = new Map(this.#members);
    for (const key in fields) {
      const value = fields[key];
      if (value === undefined) members.delete(key);
      else members.set(key, value instanceof RawObject || Buffer.isBuffer(value) ? value : JSON.stringify(value));
    }
    return new RawObject(members);
  }

  /** The JSON text between `before` and `after`, with no member's bytes copied. */
  parts(before = '', after = ''): Part[] {
    const parts: Part[] = [];
    parts.push(this.#write(parts, before) + after);
    return parts;
  }

  toBuffer(): Buffer {
    return joinParts(this.parts());
  }

  parse(): JsonObject {
    return parseExact(this.toBuffer()) as JsonObject;
  }

  #write(parts: Part[], pending: string): string {
    let text = `${pending}{`;
    let separator = '';
    for (const [key, member] of this.#members) {
      text += `${separator}${JSON.stringify(key)}:`;
      separator = ',';
      if (typeof member === 'string') text += member;
      else if (member instanceof RawObject) text = member.#write(parts, text);
      else {
        parts.push(text, member);
        text = '';
      }
    }
    return `${text}}`;
  }
}
