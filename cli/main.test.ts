import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import manifest from '../package.json' with { type: 'json' };
import { cortex, ROOT } from '../testing/command.ts';

test('--version is that of the package', () => {
  expect(cortex(['--version']).stdout).toBe(`${manifest.version}\n`);
});

test.for(['', 'dev', 'validate', 'render', 'import'])('`cortex %s --help` has an example', (name) => {
  const { stdout } = cortex([name, '--help'].filter(Boolean));
  expect(stdout).toMatch(new RegExp(`Examples?:\\n.*cortex ${name}`));
});

test.for(['connect w --url', 'memory ingest docs --url', 'memory mcp --api-url'])(
  '`cortex %s` takes only an http or https URL',
  (words) => {
    expect(cortex([...words.split(' '), 'ftp://localhost'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('must be an http or https URL'),
    });
  },
);

test('too old a Node gets one plain line', () => {
  const old = 'data:text/javascript,Object.defineProperty(process.versions,"node",{value:"24.16.0"})';
  const result = spawnSync(process.execPath, ['--import', old, 'dist/cortex.js'], { cwd: ROOT, encoding: 'utf8' });
  expect(result).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^Cortex needs Node.js 26 .*24\.16\.0.*\n$/),
  });
});
