import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { placeFiles } from './placement.ts';

let root: string;
beforeEach(() => void (root = mkdtempSync(join(tmpdir(), 'cortex-placement-'))));
afterEach(() => rmSync(root, { recursive: true }));

const at = (path: string) => join(root, path);
const read = (path: string) => readFileSync(at(path), 'utf8');
const place = (files: Record<string, string>) =>
  placeFiles(
    Object.entries(files).map(([path, text]) => ({ path, base64: btoa(text), mode: 0o644 })),
    { home: at('home'), checkout: at('checkout'), state: at('state') },
  );

test('a placed file is updated with its source, and removed with its source', () => {
  place({ '~/skills/a/SKILL.md': 'one', '/workspace/x': 'x' });
  place({ '~/skills/a/SKILL.md': 'two', '/workspace/x': 'x' });
  expect([read('home/skills/a/SKILL.md'), read('checkout/x')]).toEqual(['two', 'x']);
  place({});
  expect([readdirSync(at('home/skills')), readdirSync(at('checkout'))]).toEqual([[], []]);
});

test('an edit stays until the source changes, is then set aside, and is never withdrawn', () => {
  place({ '~/settings': 'one' });
  writeFileSync(at('home/settings'), 'mine');
  place({ '~/settings': 'one' });
  expect(read('home/settings')).toBe('mine');
  place({ '~/settings': 'two' });
  expect([read('home/settings'), read('home/settings.before-cortex')]).toEqual(['two', 'mine']);
  writeFileSync(at('home/settings'), 'mine again');
  place({});
  expect(read('home/settings')).toBe('mine again');
});

test('a file that cannot be placed is named, and holds up no other', () => {
  mkdirSync(at('home/folder'), { recursive: true });
  expect(() => place({ '~/folder': 'x', '~/other': 'y' })).toThrow('~/folder: EISDIR');
  expect(read('home/other')).toBe('y');
});
