// Converts a call's params into the values that deny rules see.
import { isObject, numberOf, type JsonObject } from '../../json/exact.ts';
import type { User } from '../person.ts';
import type { Annotations } from './annotations.ts';
import { passAsMap } from './cel-patches.ts';

/** The key goes to upper case first, because Go also reads the long s as an s. */
const foldCase = (key: string): string => key.toUpperCase().toLowerCase();

/**
 * A JSON object as a rule sees it. Some servers, those in Go among them, read `Path` as `path`. A rule that asks for
 * one spelling while another is present cannot know which the server will use, so the rule fails.
 */
class Fields extends Map<string, unknown> {
  #otherSpellings: Map<string, string[]> | undefined;
  readonly #object: JsonObject;

  /** Values are converted when they are first read, since most rules read little of a large argument. */
  constructor(object: JsonObject) {
    super();
    this.#object = object;
    for (const key of Object.keys(object)) this.set(key, undefined);
  }

  override get(key: string): unknown {
    if (typeof key !== 'string') return undefined;
    this.#otherSpellings ??= Map.groupBy(this.keys(), foldCase);
    const other = this.#otherSpellings.get(foldCase(key))?.find((spelling) => spelling !== key);
    if (other !== undefined) throw new Error(`the key "${other}" could be taken for "${key}"`);
    return this.#read(key);
  }

  override *entries(): MapIterator<[string, unknown]> {
    for (const key of this.keys()) yield [key, this.#read(key)];
  }

  override [Symbol.iterator](): MapIterator<[string, unknown]> {
    return this.entries();
  }

  #read(key: string): unknown {
    if (this.has(key) && super.get(key) === undefined) this.set(key, celValue(this.#object[key]));
    return super.get(key);
  }
}
passAsMap(Fields);

/** Numbers are doubles, as CEL has it for JSON, except for the integers that a double would round. */
function celValue(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(celValue);
  if (isObject(value)) return new Fields(value);
  return JSON.isRawJSON(value) && /^-?\d{16,20}$/.test(value.rawJSON) ? BigInt(value.rawJSON) : numberOf(value);
}

/** What rules know of a call besides its params. */
export interface Facts {
  server: string;
  workspace: string;
  user: User;
  annotations: Annotations;
}

export interface Context extends Facts {
  tool: string;
  args: Map<unknown, unknown>;
}

export function contextOf(params: JsonObject, facts: Facts): Context {
  const fields = new Fields(params);
  const [tool, args] = [fields.get('name'), fields.get('arguments') ?? new Map()];
  if (typeof tool !== 'string' || !(args instanceof Map)) throw new Error('it needs a name and an object of arguments');
  return { tool, args, ...facts };
}
