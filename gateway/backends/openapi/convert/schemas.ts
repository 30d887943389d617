// Turns a description's schemas into plain JSON Schema for a tool's input, with the `$defs` that the tool reaches.
import { isObject, type JsonObject } from '../../../../json/exact.ts';
import { entriesOf, listOf, partsOf, resolve, targetOf } from './document.ts';

const OF_ONE_SCHEMA =
  'items additionalProperties not if then else contains propertyNames unevaluatedProperties unevaluatedItems'.split(
    ' ',
  );
const OF_LISTS = ['allOf', 'anyOf', 'oneOf', 'prefixItems'];
const OF_MAPS = ['properties', 'patternProperties', 'dependentSchemas'];
const TYPES: unknown[] = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'];

const is = (type: string) => (value: unknown) => typeof value === type;
const isNumber = (value: unknown): boolean => typeof value === 'number' || typeof value === 'bigint';
const each = (keywords: string, test: (value: unknown) => boolean) =>
  keywords.split(' ').map((keyword) => [keyword, test] as const);

function isPattern(value: unknown): boolean {
  try {
    return typeof value === 'string' && Boolean(new RegExp(value, 'u'));
  } catch {
    return false;
  }
}

/** The other keywords that are kept, each where its value is sound. The rest mean nothing to a model, or break a validator. */
const PLAIN = new Map([
  ...each('title description format contentMediaType contentEncoding', is('string')),
  ...each('uniqueItems deprecated', is('boolean')),
  ...each('minimum maximum exclusiveMinimum exclusiveMaximum multipleOf', isNumber),
  ...each('minLength maxLength minItems maxItems minProperties maxProperties', isNumber),
  ...each('default const', () => true),
  ...each('enum examples', (value) => listOf(value).length > 0),
  ...each('type', (value) => [value].flat().every((type) => TYPES.includes(type))),
  ...each('pattern', isPattern),
]);

export const BASE64 = { type: 'string', contentEncoding: 'base64' };

export class Schemas {
  readonly #document: JsonObject;
  /** By reference. Each is converted once, however many tools reach it. */
  readonly #definitions = new Map<string, { schema: unknown; reaches: Set<string> }>();
  readonly #names = new Map<string, string>();
  readonly #taken = new Set<string>();

  constructor(document: JsonObject) {
    this.#document = document;
  }

  /** Takes the properties as the description has them. */
  inputSchema(properties: [string, unknown][], required: string[]): JsonObject {
    const reached = new Set<string>();
    const own = Object.fromEntries(properties.map(([name, schema]) => [name, this.#convert(schema, reached)]));
    const $defs: [string, unknown][] = [];
    // The loop also visits what it adds to the set.
    for (const reference of reached) {
      const { schema, reaches } = this.#definitions.getOrInsertComputed(reference, () => {
        const inner = new Set<string>();
        // This throws for references that lead only to each other, on which a validator would never end.
        resolve(this.#document, { $ref: reference });
        return { schema: this.#convert(targetOf(this.#document, reference), inner), reaches: inner };
      });
      $defs.push([this.#nameOf(reference), schema]);
      for (const next of reaches) reached.add(next);
    }
    return {
      type: 'object',
      properties: own,
      required: required.length > 0 ? required : undefined,
      additionalProperties: false,
      $defs: $defs.length > 0 ? Object.fromEntries($defs) : undefined,
    };
  }

  #nameOf(reference: string): string {
    return this.#names.getOrInsertComputed(reference, () => {
      let name = reference.replace('#/components/schemas/', '').replaceAll(/[^\w.-]+/g, '_');
      while (this.#taken.has(name)) name += '_';
      this.#taken.add(name);
      return name;
    });
  }

  /** A request does not hold what only the server sets, also where another part of an `allOf` requires it. */
  #readOnlyIn(schema: JsonObject): string[] {
    const properties = (schema.allOf ? partsOf(this.#document, schema) : [schema]).flatMap((part) =>
      entriesOf(part.properties),
    );
    return properties.flatMap(([name, one]) => (isObject(one) && one.readOnly === true ? name : []));
  }

  #convert(schema: unknown, reached: Set<string>, inherited: string[] = []): unknown {
    if (!isObject(schema)) return schema === false ? false : {};
    const inner = (one: unknown): unknown => this.#convert(one, reached);
    const { $ref, required } = schema;
    const readOnly = [...inherited, ...this.#readOnlyIn(schema)];
    const part = (one: unknown): unknown => this.#convert(one, reached, readOnly);
    const converted = Object.entries(schema).flatMap(([keyword, value]): [string, unknown][] => {
      if (OF_ONE_SCHEMA.includes(keyword)) return [[keyword, inner(value)]];
      if (OF_LISTS.includes(keyword))
        return listOf(value).length > 0 ? [[keyword, listOf(value).map(keyword === 'prefixItems' ? inner : part)]] : [];
      if (!OF_MAPS.includes(keyword)) return PLAIN.get(keyword)?.(value) ? [[keyword, value]] : [];
      const members = entriesOf(value).filter(([name]) =>
        keyword === 'patternProperties' ? isPattern(name) : !readOnly.includes(name),
      );
      return [[keyword, Object.fromEntries(members.map(([name, one]) => [name, inner(one)]))]];
    });
    const needed = [...new Set(listOf(required))].filter(
      (name) => typeof name === 'string' && !readOnly.includes(name),
    );
    if (typeof $ref === 'string') reached.add($ref);
    return {
      ...Object.fromEntries(converted),
      required: needed.length > 0 ? needed : undefined,
      $ref: typeof $ref === 'string' ? `#/$defs/${this.#nameOf($ref)}` : undefined,
    };
  }
}
