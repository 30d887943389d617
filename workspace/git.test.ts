import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cloneOnce, configureGit } from './git.ts';
import { startGitServer } from './testing/git-server.ts';

const PASSWORD = `p@ss "$(word)'`;

function folder() {
  const path = mkdtempSync(join(tmpdir(), 'cortex-clone-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}

async function clone(git: { url: string; ref?: string; password?: string }, checkout = folder()) {
  const runtime = folder();
  configureGit({ password: PASSWORD, ...git }, runtime);
  await cloneOnce(git, checkout, runtime);
  return readFileSync(join(checkout, 'src/a'), 'utf8');
}

test('ref is a branch, a tag or a commit', async () => {
  using origin = await startGitServer('127.0.0.1', PASSWORD);
  const first = origin.commit({ 'src/a': 'one' });
  origin.git('branch', 'old');
  origin.git('tag', 'v1');
  origin.commit({ 'src/a': 'two' });
  const found = await Promise.all([undefined, 'old', 'v1', first].map((ref) => clone({ url: origin.url, ref })));
  expect(found).toEqual(['two', 'one', 'one', 'one']);
});

test('existing files are kept, a refused clone leaves nothing, and there is no second clone', async () => {
  using origin = await startGitServer('127.0.0.1', PASSWORD);
  origin.commit({ 'src/a': 'one', note: 'theirs' });
  const checkout = folder();
  writeFileSync(join(checkout, 'note'), 'mine');
  await expect(clone({ url: origin.url, password: 'wrong' }, checkout)).rejects.toThrow('Authentication failed');
  expect(readdirSync(checkout)).toEqual(['note']);
  expect(await clone({ url: origin.url }, checkout)).toBe('one');
  origin.commit({ 'src/a': 'two' });
  expect(await clone({ url: origin.url }, checkout)).toBe('one');
  expect(readFileSync(join(checkout, 'note'), 'utf8')).toBe('mine');
  expect(readFileSync(join(checkout, '.git/config'), 'utf8')).not.toContain('p@ss');
});
