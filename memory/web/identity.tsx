// Who is looking and what they may do. This only decides what is offered: the API checks each permission itself.
import { createContext, use, type ReactNode } from 'react';
import { Empty } from '../../web/states.tsx';
import type { Tool } from '../core/grants.ts';
import { mayChange } from '../core/holder.ts';
import type { Entry, Identity } from '../core/schemas.ts';

export const Viewer = createContext<Identity>({ workspace: '', tools: [] });

export function useViewer() {
  const viewer = use(Viewer);
  return {
    ...viewer,
    has: (...tools: Tool[]): boolean => tools.every((tool) => viewer.tools.includes(tool)),
    owns: (entry: Pick<Entry, 'owner' | 'person'>): boolean => mayChange(viewer, entry),
  };
}

export function Granted({ tools, to, children }: { tools: Tool[]; to: string; children: ReactNode }) {
  const { workspace, has } = useViewer();
  const missing = tools.find((tool) => !has(tool));
  if (!missing) return children;
  return (
    <Empty title={`You cannot ${to}`}>
      Workspace {workspace} is not granted the memory tool <code>{missing}</code>. An administrator can grant it.
    </Empty>
  );
}
