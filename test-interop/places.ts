// Where the peers are installed, and the folders of one run.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export const here = (path: string) => join(import.meta.dirname, path);
export const installed = (path: string) => here(`../.tools/interop/${path}`);
export const PYTHON = installed('python/bin/python');

const RUN = mkdtempSync(join(tmpdir(), 'cortex-interop-'));
process.on('exit', () => rmSync(RUN, { recursive: true, force: true, maxRetries: 3 }));
process.on('SIGINT', () => process.exit(130));
export const HOME = join(RUN, 'home');
export const PROJECT = join(RUN, 'project');

export function write(path: string, content: string | object): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
}

/** Gives the next client an empty home, and a project that is the same down to its commit's hash. */
export function resetFolders(): void {
  for (const folder of [HOME, PROJECT]) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  write(join(HOME, '.gitconfig'), '[user]\nname = Ada\nemail = ada@example.com\n');
  write(join(PROJECT, 'note.txt'), 'Grüße from the project\n');
  const date = '2026-01-01T00:00:00Z';
  const env = { ...process.env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  for (const args of ['init -b main', 'add .', 'commit -m Start']) {
    execFileSync('git', args.split(' '), { cwd: PROJECT, env });
  }
}
