import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Homes } from './homes.ts';

function setUp() {
  const realHome = mkdtempSync(join(tmpdir(), 'cortex-homes-'));
  onTestFinished(() => rmSync(realHome, { recursive: true }));
  const homes = new Homes({ realHome, folder: join(realHome, 'homes') });
  const enter = (owner: string, env = {}) =>
    homes.enter({ command: [], env: { TMPDIR: join(realHome, 'not/yet'), ...env }, mask: String }, homes.of(owner));
  return { realHome, enter };
}

test("the program's TMPDIR is created, and holds a temporary folder for each process", async () => {
  const { realHome, enter } = setUp();
  const [a, b] = [enter('a'), enter('b')];
  expect(dirname(a.env.TMPDIR!)).toBe(join(realHome, 'not/yet'));
  await a.cleanUp!();
  expect([existsSync(a.env.TMPDIR!), existsSync(b.env.TMPDIR!)]).toEqual([false, true]);
});

test('XDG home variables reach only a process that has the real home', () => {
  const { enter } = setUp();
  const env = { XDG_CONFIG_HOME: '/c', XDG_DATA_HOME: '/d', XDG_STATE_HOME: '/s', XDG_CACHE_HOME: '/k' };
  expect(Object.keys(enter('a', env).env).sort()).toEqual(['HOME', 'TMPDIR']);
  expect(enter('', env).env).toMatchObject(env);
});

test("homes share Playwright's browsers, also those installed later, and never its profiles", () => {
  const { realHome, enter } = setUp();
  const make = (home: string, name: string) => mkdirSync(join(home, '.cache/ms-playwright', name), { recursive: true });
  for (const name of ['chromium_headless_shell-1200', 'mcp-chrome-1234567', 'daemon']) make(realHome, name);
  make(enter('a').env.HOME!, 'mcp-chrome-profile');
  enter('b');
  make(realHome, 'firefox-1500');
  const seen = readdirSync(join(enter('b').env.HOME!, '.cache/ms-playwright'));
  expect(seen).toEqual(['chromium_headless_shell-1200', 'firefox-1500']);
});
