// Sound entries of each kind of list, and the same with any part of them replaced.
import * as fc from 'fast-check';
import type { ListKind } from '../mcp/protocol/lists.ts';
import type { Loose } from './clients.ts';

const icons = [{ src: 'https://example.com/a.png', mimeType: 'image/png', sizes: ['48x48'], theme: 'dark' }];
const common = { name: 'one', title: 'One', description: 'The one.', icons, _meta: { a: 1 }, unknown: [null] };
const annotations = { audience: ['user'], priority: 0.5, lastModified: '2026-02-28T10:00:00.5+01:00' };
const schema = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  type: 'object',
  properties: {
    a: { type: 'string', pattern: '^a', format: 'date' },
    b: { type: 'array', items: { $ref: '#/$defs/b' } },
    c: { anyOf: [{ enum: [1, 2] }, { type: 'number', minimum: 0 }] },
  },
  required: ['a'],
  $defs: { b: { type: 'object', properties: { b: { $ref: '#/$defs/b' } } } },
};
const hints = { title: 'One', readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false };

export const SOUND: Record<ListKind, Loose> = {
  tools: {
    ...common,
    inputSchema: { ...schema, properties: { a: { type: 'string', 'x-mcp-header': 'A' }, b: {} } },
    outputSchema: schema,
    annotations: hints,
    execution: { taskSupport: 'optional' },
  },
  prompts: { ...common, arguments: [{ name: 'a', description: 'A.', required: true }] },
  resources: { ...common, uri: 'file:///a', mimeType: 'text/plain', size: 3, annotations },
  resourceTemplates: { ...common, uriTemplate: 'file:///{a}', mimeType: 'text/plain', annotations },
};

const KEYS = [
  ...'$id $id $ref $anchor $async $schema id type nullable pattern patternProperties enum required'.split(' '),
  ...'not anyOf format const default discriminator multipleOf uniqueItems propertyNames prefixItems $defs'.split(' '),
  ...'properties items formatMaximum exclusiveMinimum x-mcp-header constructor __proto__'.split(' '),
];
const TEXTS = [
  ...'object string number int # #a #/$defs/gone #/$defs/b #/properties/a User urn:a https://example.com/a'.split(' '),
  ...String.raw`(?P<a>.) \_ % 2026-02-30T10:00:00Z 2026-02-28T10:00:00 2026-02-28T10:00Z`.split(' '),
  '',
];
const VALUES = [undefined, null, true, false, -1, 2, [], {}, JSON.rawJSON('1.0'), JSON.rawJSON('1e999')];

function pathsIn(value: Loose, path: string[] = []): string[][] {
  const keys = typeof value === 'object' && value !== null ? Object.keys(value) : [];
  return [path, ...keys.flatMap((key) => pathsIn(value[key], [...path, key]))];
}

function replaced(holder: Loose, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  if (Array.isArray(holder)) return holder.map((one, at) => (String(at) === key ? replaced(one, rest, value) : one));
  const fields = typeof holder === 'object' && !JSON.isRawJSON(holder) ? { ...holder } : {};
  return { ...fields, [key]: replaced(fields[key], rest, value) };
}

function changesOf(sound: object) {
  const known = fc.constantFrom(...pathsIn(sound));
  const added = fc.tuple(known, fc.constantFrom(...KEYS)).map(([path, key]) => [...path.slice(0, -1), key]);
  const value = fc.oneof(fc.constantFrom<unknown>(...VALUES), fc.constantFrom(...TEXTS), fc.jsonValue({ maxDepth: 2 }));
  return fc.tuple(fc.oneof(known, added), value);
}

export const oddSchemas = changesOf(schema).map(([path, to]) => replaced(schema, path, to));

/** Lists in which each entry has a name of its own, unless that is what was replaced. */
export function oddLists(kind: ListKind): fc.Arbitrary<Loose[]> {
  const idPath = fc.constantFrom(['$id'], ['properties', 'a', '$id']).map((path) => ['outputSchema', ...path]);
  const change = fc.oneof(
    { weight: 6, arbitrary: changesOf(SOUND[kind]) },
    { weight: kind === 'tools' ? 1 : 0, arbitrary: fc.tuple(idPath, fc.constantFrom('User', 'urn:a:b')) },
  );
  const own = (at: number) => {
    const id = ['uri', 'uriTemplate'].find((key) => key in SOUND[kind]) ?? 'name';
    return { ...SOUND[kind], [id]: `${SOUND[kind][id]}${at}` };
  };
  return fc
    .array(fc.array(change, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 4 })
    .map((all) => all.map((changes, at) => changes.reduce((one, [path, to]) => replaced(one, path, to), own(at))));
}
