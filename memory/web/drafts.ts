// Unsaved edits. They are in the tab's storage, which outlives a reload and a login but leaves no text for the next user.
import { useSyncExternalStore } from 'react';
import { keyOf } from '../core/holder.ts';
import type { Entry } from '../core/schemas.ts';
import { useViewer } from './identity.tsx';

export interface Fields {
  title: string;
  content: string;
  tags: string[];
  shared: boolean;
}

export interface Draft {
  /** The entry when the edit began. A new note has none. */
  base?: Entry;
  /** Only edited fields are here and are sent, since a form alters line ends, and others may change the rest. */
  edits: Partial<Fields>;
  /** A tag that is typed but not added yet. */
  tag: string;
}

/** A draft names its holder, since someone else may log in at this tab. */
interface Kept {
  holder: string;
  id: string;
  draft: Draft;
}

const STORED = 'cortex-memory-drafts';
const listeners = new Set<() => void>();

function load(): Kept[] {
  try {
    return JSON.parse(sessionStorage.getItem(STORED) ?? '[]') as Kept[];
  } catch {
    return [];
  }
}

let kept = load();

function put(holder: string, id: string, draft?: Draft): void {
  kept = kept.filter((other) => other.holder !== holder || other.id !== id);
  if (draft) kept.push({ holder, id, draft });
  for (const listener of listeners) listener();
  try {
    sessionStorage.setItem(STORED, JSON.stringify(kept));
  } catch {
    // The storage is full or forbidden. The page still has the draft, and asks before it is left.
  }
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useDrafts() {
  const holder = keyOf(useViewer());
  const own = useSyncExternalStore(subscribe, () => kept).filter((one) => one.holder === holder);
  return {
    drafts: new Map(own.map(({ id, draft }) => [id, draft])),
    keep: (id: string, draft: Draft): void => put(holder, id, draft),
    drop: (id: string): void => put(holder, id),
  };
}

export const fieldsOf = (entry?: Partial<Fields>, edits?: Partial<Fields>): Fields => {
  const { title = '', content = '', tags = [], shared = false } = { ...entry, ...edits };
  return { title, content, tags, shared };
};

// Closing the tab would end its storage.
addEventListener('beforeunload', (event) => {
  if (kept.length > 0) event.preventDefault();
});
