// An owner is an opaque key of up to three levels, `group~member#window`. Each level has its own state at a server, and
// what ends for one level ends for all within it.

export const memberOwner = (group: string, member: string): string => `${group}~${member}`;

export const windowOwner = (owner: string, window: string): string => `${owner}#${window}`;

export const isWindow = (owner: string): boolean => owner.includes('#');

/** The owner without its window. */
export const baseOf = (owner: string): string => (isWindow(owner) ? owner.slice(0, owner.indexOf('#')) : owner);

/** The owner without its member and its window. */
export function groupOf(owner: string): string {
  const base = baseOf(owner);
  return base.includes('~') ? base.slice(0, base.indexOf('~')) : base;
}

export const memberOf = (owner = ''): string | undefined => baseOf(owner).slice(groupOf(owner).length + 1) || undefined;

export const windowOf = (owner = ''): string | undefined =>
  isWindow(owner) ? owner.slice(owner.indexOf('#') + 1) : undefined;

/** Whether `one` is this owner, or one of its members or windows. */
export const isWithin = (one: string | undefined, owner: string): boolean =>
  one !== undefined && (one === owner || baseOf(one) === owner || groupOf(one) === owner);

/** The key of the session that serves an owner's legacy clients, at a server that speaks both eras. */
export const legacyKey = (owner: string): string => `${owner} legacy`;
