// An owner is an opaque key. Where each window of a client has its own state, the window's id is added to the key.

export const windowOwner = (owner: string, window: string): string => `${owner}#${window}`;

export const isWindow = (owner: string): boolean => owner.includes('#');

/** The owner without its window. */
export const baseOf = (owner: string): string => (isWindow(owner) ? owner.slice(0, owner.indexOf('#')) : owner);

export const windowOf = (owner = ''): string | undefined =>
  isWindow(owner) ? owner.slice(owner.indexOf('#') + 1) : undefined;

/** Whether `one` is this owner, or one of its windows. */
export const isWithin = (one: string | undefined, owner: string): boolean =>
  one !== undefined && (one === owner || baseOf(one) === owner);

/** The key of the session that serves an owner's legacy clients, at a server that speaks both eras. */
export const legacyKey = (owner: string): string => `${owner} legacy`;
