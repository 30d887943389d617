// Mends what a client's validator would refuse. Clients refuse a whole list for one entry, and in a federated list that
// would cost every server its tools. The shapes are the strictest of the TypeScript SDKs' for each field.
import { isObject, numberOf, type JsonObject } from '../../../json/exact.ts';
import { mendedNotes } from '../../../mcp/client/catalogue/notes.ts';
import type { ListKind } from '../../../mcp/protocol/lists.ts';
import { OutputSchemas } from '../output-schemas.ts';
import { withSoundHeaders } from './mend-headers.ts';
import type { Transform } from './transform.ts';

/** Gives a sound value itself, and otherwise a mended one, or undefined to leave it out. */
type Mend = (value: unknown) => unknown;

const keepIf =
  (sound: (value: unknown) => boolean): Mend =>
  (value) =>
    sound(value) ? value : undefined;

const eachOf =
  (mend: Mend): Mend =>
  (value) => {
    if (!Array.isArray(value)) return undefined;
    const mended = value.map(mend);
    return mended.every((one, at) => one === value[at])
      ? (value as unknown[])
      : mended.filter((one) => one !== undefined);
  };

const valuesOf =
  (mendOf: (key: string) => Mend | undefined): Mend =>
  (value) => {
    if (!isObject(value)) return undefined;
    const mended = Object.entries(value).map(([key, one]) => [key, (mendOf(key) ?? ((same) => same))(one)] as const);
    if (mended.every(([key, one]) => one === value[key])) return value;
    return Object.fromEntries(mended.filter(([, one]) => one !== undefined));
  };

/** Fields that the shape does not name pass as they are. */
function fields(shape: Record<string, Mend>, required?: string): Mend {
  const mend = valuesOf((key) => (Object.hasOwn(shape, key) ? shape[key] : undefined));
  return (value) => {
    const mended = mend(value);
    return required === undefined || (isObject(mended) && required in mended) ? mended : undefined;
  };
}

const TIME = /^(\d{4}-\d\d-\d\d)T([01]\d|2[0-3])(:[0-5]\d){2}(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$/;

function isTime(value: unknown): boolean {
  const day = typeof value === 'string' ? TIME.exec(value)?.[1] : undefined;
  return day !== undefined && new Date(day).toJSON()?.startsWith(day);
}

const text = keepIf((value) => typeof value === 'string');
const flag = keepIf((value) => typeof value === 'boolean');
const oneOf = (...allowed: unknown[]): Mend => keepIf((value) => allowed.includes(value));
const between = (least: number, most: number): Mend =>
  keepIf((value) => (numberOf(value) ?? NaN) >= least && (numberOf(value) ?? NaN) <= most);

/** JSON Schema also has `true` and `false` as schemas, which SDK v1 refuses for a property. These mean the same. */
function propertySchema(value: unknown): unknown {
  if (isObject(value) || Array.isArray(value)) return value;
  return value === false ? { not: {} } : {};
}

const objectSchema = fields({ $schema: text, properties: valuesOf(() => propertySchema), required: eachOf(text) });
const anySchema = fields({ $schema: text });

const icons = eachOf(fields({ src: text, mimeType: text, sizes: eachOf(text), theme: oneOf('light', 'dark') }, 'src'));
const annotations = fields({
  audience: eachOf(oneOf('user', 'assistant')),
  priority: between(0, 1),
  lastModified: keepIf(isTime),
});

/** The listing has already mended the type of each field that is not named here. */
const SHAPES: Record<ListKind, Mend> = {
  tools: fields({
    icons,
    inputSchema: objectSchema,
    // Only modern clients are shown a schema for anything but an object, and they ask less of it.
    outputSchema: (schema) => (isObject(schema) && schema.type === 'object' ? objectSchema : anySchema)(schema),
    annotations: fields({
      title: text,
      readOnlyHint: flag,
      destructiveHint: flag,
      idempotentHint: flag,
      openWorldHint: flag,
    }),
    execution: fields({ taskSupport: oneOf('required', 'optional', 'forbidden') }),
  }),
  prompts: fields({ icons, arguments: eachOf(fields({ name: text, description: text, required: flag }, 'name')) }),
  resources: fields({ icons, annotations, size: between(-Number.MAX_VALUE, Number.MAX_VALUE) }),
  resourceTemplates: fields({ icons, annotations }),
};

export const mendEntries: Transform = ({ kind, items, notes }) => {
  const outputSchemas = new OutputSchemas();
  for (const item of items) {
    const { name, entry } = item;
    item.entry = SHAPES[kind](kind === 'tools' ? withSoundHeaders(entry) : entry) as JsonObject;
    notes.push(...mendedNotes(name, entry, item.entry));
    if (kind === 'tools')
      item.entry = outputSchemas.admit(item.entry, (fault) => notes.push({ id: name, text: fault }));
  }
};
