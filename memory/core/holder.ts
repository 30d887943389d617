// Whose an entry is: a workspace's, or that of one person in a workspace.

export interface Holder {
  workspace: string;
  person?: string;
}

/** No workspace has `~` in its name, so a release that knows no people refuses a person's key and matches it to nobody. */
export const keyOf = ({ workspace, person }: Holder): string => (person ? `${workspace}~${person}` : workspace);

export function holderOf(key: string): Holder {
  const at = key.indexOf('~');
  return at < 0 ? { workspace: key } : { workspace: key.slice(0, at), person: key.slice(at + 1) };
}

/** A person acts for their workspace too, so they may change its entries as well as their own. */
export const mayChange = (caller: Holder, { owner, person }: { owner: string; person?: string }): boolean =>
  owner === caller.workspace && (person === undefined || person === caller.person);
