// Starts a window's process in that window's project, as the client itself would have.
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { isObject } from '../../../../json/exact.ts';
import type { Program } from './process-group.ts';

function folderOf(root: unknown): string | undefined {
  try {
    const path = fileURLToPath(isObject(root) ? String(root.uri) : '');
    return statSync(path).isDirectory() ? path : undefined;
  } catch {
    return undefined;
  }
}

/** The project is the first root that is a folder on this machine. */
export function inProject(program: Program, roots: unknown[] = []): Program {
  const cwd = program.startsInProject ? roots.values().map(folderOf).find(Boolean) : undefined;
  return cwd ? { ...program, cwd } : program;
}
