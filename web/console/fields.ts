// From a tool's schema to the fields of a form, and from what was typed there to the JSON of its arguments.

export interface Field {
  name: string;
  /** A `choice` lists its values as JSON. What has no simpler form is typed as JSON. */
  kind: 'text' | 'number' | 'choice' | 'json';
  choices: string[];
  required: boolean;
  description?: string;
  /** The default, which the server applies by itself. */
  hint?: string;
}

type Schema = Record<string, unknown>;

const asSchema = (value: unknown): Schema => (typeof value === 'object' && value !== null ? (value as Schema) : {});

/** Generators write an optional value as "this or null", and a named type as a reference. */
function simplified(given: unknown, root: Schema): Schema {
  const schema = asSchema(given);
  const alternatives = [schema.anyOf ?? schema.oneOf ?? []]
    .flat()
    .map(asSchema)
    .filter(({ type }) => type !== 'null');
  const only = alternatives.length === 1 ? { ...alternatives[0], ...schema } : schema;
  const steps = typeof only.$ref === 'string' ? only.$ref.split('/').slice(1) : undefined;
  return { ...steps?.reduce((at, step) => asSchema(at[step]), root), ...only };
}

function kindOf(schema: Schema): Pick<Field, 'kind' | 'choices'> {
  const type = [schema.type]
    .flat()
    .filter((one) => one !== 'null')
    .join();
  const choices = [schema.enum ?? (type === 'boolean' ? [true, false] : [])].flat().map((one) => JSON.stringify(one));
  if (choices.length > 0) return { kind: 'choice', choices };
  return { kind: type === 'string' ? 'text' : type === 'number' || type === 'integer' ? 'number' : 'json', choices };
}

export function fieldsOf(inputSchema: unknown): Field[] {
  const root = asSchema(inputSchema);
  return Object.entries(asSchema(root.properties)).map(([name, given]) => {
    const schema = simplified(given, root);
    const description = typeof schema.description === 'string' ? schema.description : undefined;
    return {
      name,
      ...kindOf(schema),
      required: [root.required].flat().includes(name),
      description,
      hint: JSON.stringify(schema.default),
    };
  });
}

export function checkedJson(text: string, what: string): string {
  try {
    JSON.parse(text);
    return text;
  } catch {
    throw new Error(`${what} is not valid JSON.`);
  }
}

/** The JSON is put together as text, so that a number keeps its digits. An empty field is left out, unless it is required. */
export function argumentsOf(fields: Field[], typed: string[]): string {
  const members = fields.flatMap(({ name, kind, required }, at) => {
    const text = typed[at] ?? '';
    if (text === '' && !(required && kind === 'text')) return [];
    return `${JSON.stringify(name)}:${kind === 'text' ? JSON.stringify(text) : checkedJson(text, name)}`;
  });
  return `{${members.join(',')}}`;
}
