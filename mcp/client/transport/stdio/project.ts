// Starts a window's process in that window's project, as the client itself would have.
import { statSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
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

/** The project is the first root that is a folder on this machine, or else the folder that the window has named. */
export function inProject(program: Program, roots: unknown[] = [], folder?: string): Program {
  const candidates = folder ? [...roots, { uri: pathToFileURL(folder) }] : roots;
  const cwd = program.startsInProject ? candidates.values().map(folderOf).find(Boolean) : undefined;
  return cwd ? { ...program, cwd } : program;
}
