// The kinds of list that a server has. Each key is also the field of the result that holds the entries.

export const LISTS = {
  tools: { method: 'tools/list', id: 'name', capability: 'tools' },
  prompts: { method: 'prompts/list', id: 'name', capability: 'prompts' },
  resources: { method: 'resources/list', id: 'uri', capability: 'resources' },
  resourceTemplates: { method: 'resources/templates/list', id: 'uriTemplate', capability: 'resources' },
} as const;

export type ListKind = keyof typeof LISTS;
export const LIST_KINDS = Object.keys(LISTS) as ListKind[];

export const changeMethodOf = (kind: ListKind): string => `notifications/${LISTS[kind].capability}/list_changed`;

/** The key of a `subscriptions/listen` filter that asks for changes of this list. */
export const changeFilterOf = (kind: ListKind): string => `${LISTS[kind].capability}ListChanged`;

export const kindsChangedBy = (method: string): ListKind[] =>
  LIST_KINDS.filter((kind) => changeMethodOf(kind) === method);
