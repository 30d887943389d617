// Shows each tool as `tools.overrides` has it: under another name, with another description, or with fewer arguments.
import { isObject, type JsonObject } from '../../../json/exact.ts';
import { objectAt } from '../../../mcp/protocol/call.ts';
import { quoted } from '../../../mcp/protocol/errors.ts';
import { exposedNames } from '../names.ts';
import type { Draft, Item, Transform } from './transform.ts';

type Override = NonNullable<Draft['rules']['overrides']>[number];

function withoutArguments(schema: JsonObject, fixed: string[]): JsonObject {
  const { properties, required } = schema;
  const isOpen = (name: unknown): boolean => !fixed.includes(name as string);
  return {
    ...schema,
    ...(isObject(properties) && {
      properties: Object.fromEntries(Object.entries(properties).filter(([name]) => isOpen(name))),
    }),
    ...(Array.isArray(required) && { required: required.filter(isOpen) }),
  };
}

function apply(item: Item, { as, description, arguments: fixed }: Override, { notes }: Draft): void {
  const schema = objectAt(item.entry, 'inputSchema') ?? {};
  const names = Object.keys(fixed ?? {});
  for (const name of names.filter((one) => !Object.hasOwn(objectAt(schema, 'properties') ?? {}, one))) {
    notes.push({ id: item.name, text: `has no argument ${quoted(name)}, which its override fixes` });
  }
  item.shown = as ?? item.name;
  item.fixed = fixed;
  item.entry = {
    ...item.entry,
    name: item.shown,
    inputSchema: withoutArguments(schema, names),
    ...(description !== undefined && { description }),
  };
}

/** An override keeps its name, so a tool that the server adds later cannot take over its calls. */
function leaveOutNamesakes(draft: Draft, renamed: Map<string, Item>): void {
  draft.items = draft.items.filter((item) => {
    const isKept = (renamed.get(item.shown) ?? item) === item;
    const text = `was left out: ${quoted(item.name)}, since an override gives another tool the name ${quoted(item.shown)}`;
    if (!isKept) draft.notes.push({ text });
    return isKept;
  });
}

export const applyOverrides: Transform = (draft) => {
  const { overrides } = draft.rules;
  if (draft.kind !== 'tools' || !overrides) return;
  const byName = new Map(draft.items.map((item) => [item.name, item]));
  const renamed = new Map<string, Item>();
  for (const override of overrides) {
    const item = byName.get(override.name);
    if (item) apply(item, override, draft);
    if (item && override.as !== undefined) renamed.getOrInsert(override.as, item);
  }
  leaveOutNamesakes(draft, renamed);
  const exposed = exposedNames(
    draft.server,
    draft.items.map(({ shown }) => shown),
  );
  for (const item of draft.items) item.exposed = exposed.get(item.shown) ?? item.exposed;
};
