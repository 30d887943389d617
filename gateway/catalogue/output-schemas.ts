// SDK v1 compiles every output schema of a list into one Ajv, and fails the list if any throws. This does the same
// first. A tool without its output schema still works, and its structured content still passes.
import { hash } from 'node:crypto';
import { Ajv } from 'ajv';
import formats from 'ajv-formats';
import { LRUCache } from 'lru-cache';
import type { JsonObject } from '../../json/exact.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { quoted } from '../../mcp/protocol/errors.ts';
import { LIMITS, mebibytes } from '../../mcp/protocol/limits.ts';
import { isPlainSchema } from './plain-schema.ts';

interface Compiled {
  fault?: string;
  /** The schema's own `$id`, and those of the schemas within it. */
  id?: string;
  innerIds: string[];
}

/** About what it costs to compile any schema, in bytes of a large one. */
const SCHEMA_BYTES = 2048;

function compile(text: string): Compiled {
  // The options are the SDK's, but for those that save time. The code that Ajv writes is never evaluated.
  const code = { optimize: false, process: () => 'return () => true' };
  const ajv = new Ajv({
    strict: false,
    validateSchema: false,
    allErrors: true,
    logger: false,
    inlineRefs: false,
    code,
  });
  formats.default(ajv);
  // In a client, an earlier schema with no `$id` has taken the empty one.
  ajv.addSchema({}, '');
  const builtIn = new Set(Object.keys(ajv.refs));
  try {
    const { baseId } = ajv.compile(JSON.parse(text) as JsonObject).schemaEnv;
    const ids = Object.keys(ajv.refs).filter((id) => !builtIn.has(id));
    return { id: ids.find((id) => id === baseId), innerIds: ids.filter((id) => id !== baseId) };
  } catch (error) {
    return { fault: `does not compile: ${quoted((error as Error).message)}`, innerIds: [] };
  }
}

/** By the digest of the schema, since most of a list stays the same when it changes. */
const compiled = new LRUCache<string, Compiled, string>({
  maxSize: 16 * 1024 * 1024,
  sizeCalculation: (one) => 200 + JSON.stringify(one).length,
  memoMethod: (_digest, _stale, { context: text }) => compile(text),
});

const compiledOf = (text: string): Compiled => compiled.memo(hash('sha256', text), { context: text });

/** The output schemas of one list, in its order. */
export class OutputSchemas {
  /** For each `$id` that is taken, the text of the schema that has it, or undefined if it is within another. */
  readonly #ids = new Map<string, string | undefined>();
  #room: number;

  /** `room` is how many bytes of schemas may be compiled. */
  constructor(room: number = LIMITS.outputSchemaBytes) {
    this.#room = room;
  }

  /** Gives the tool as it is, or else without its output schema, and then says why. */
  admit(tool: JsonObject, tell: (fault: string) => void): JsonObject {
    const schema = objectAt(tool, 'outputSchema');
    const fault = schema?.type === 'object' ? this.#faultOf(schema) : undefined;
    if (fault === undefined) return tool;
    tell(`is offered without its outputSchema, which ${fault}`);
    const { outputSchema: _faulty, ...rest } = tool;
    return rest;
  }

  #faultOf(schema: JsonObject): string | undefined {
    const text = JSON.stringify(schema);
    if (isPlainSchema(schema, text)) return undefined;
    if (text.length > this.#room) return `is past the limit of ${mebibytes(LIMITS.outputSchemaBytes)} for one list`;
    this.#room -= text.length + SCHEMA_BYTES;
    const { fault, id, innerIds } = compiledOf(text);
    if (fault) return fault;
    const isOthers = id !== undefined && this.#ids.has(id) && this.#ids.get(id) !== text;
    const taken = isOthers ? id : innerIds.find((inner) => !text.includes(this.#ids.get(inner) ?? ''));
    if (taken !== undefined) return `has the $id ${quoted(taken)} that an earlier tool has too`;
    if (id !== undefined) this.#ids.set(id, text);
    for (const inner of innerIds) this.#ids.getOrInsert(inner, undefined);
    return undefined;
  }
}
