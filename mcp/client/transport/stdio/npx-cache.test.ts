import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { globSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, test } from 'vitest';
import { folderWith } from '../../../../testing/command.ts';
import { StdioTransport } from './stdio.ts';

test(
  'after an install that was cut short, the real npx fails once and then starts the program',
  { timeout: 90_000 },
  async () => {
    const manifest = { name: 'greeter', version: '1.0.0', bin: { greeter: 'main.js' } };
    const home = folderWith({
      'package/package.json': JSON.stringify(manifest),
      'package/main.js': '#!/usr/bin/env node\nconsole.error("hello")',
    });
    const tarball = execFileSync('tar', ['-cz', 'package'], { cwd: home });
    await using registry = createServer(({ url, headers }, response) => {
      const versions = { '1.0.0': { ...manifest, dist: { tarball: `http://${headers.host}/greeter.tgz` } } };
      response.end(url === '/greeter.tgz' ? tarball : JSON.stringify({ name: 'greeter', versions }));
    });
    await once(registry.listen(0, '127.0.0.1'), 'listening');
    const flags = ['--no-audit', '--no-update-notifier', `--registry=http://127.0.0.1:${registry.address().port}`];
    const program = {
      command: ['npx', '-y', ...flags, 'greeter@1.0.0'],
      env: { PATH: process.env.PATH, HOME: home },
      cwd: home,
      mask: String,
    };
    const lastOutput = () =>
      new Promise((resolve) => new StdioTransport(program, { close: ({ detail }) => resolve(detail) }, () => {}));

    expect(await lastOutput()).toBe('hello');
    for (const file of globSync(`${home}/.npm/_npx/*/package*.json`)) rmSync(file);
    expect(await lastOutput()).toContain('ENOENT');
    expect(await lastOutput()).toBe('hello');
  },
);
