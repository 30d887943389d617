import { expect, test } from 'vitest';
import { choose } from './choice.ts';
import { kind } from './kind.ts';
import { localNode } from './local/provider.ts';

const [withDocker, asRoot] = [kind, localNode].map((provider) => ({ ...provider, obstacle: () => undefined }));

test.for([
  [{}, 'kind'],
  [{ CI: 'true' }, 'local node'],
  [{ CI: 'true', E2E_ACCEPT: 'kind' }, 'kind'],
] as const)('with %j, a machine that can run both takes %s', ([env, name]) => {
  expect(choose([withDocker, asRoot], env).provider?.name).toBe(name);
});

test('under CI=true, kind alone is refused with what it would leave out', () => {
  expect(choose([withDocker], { CI: 'true' })).toEqual({
    obstacles: [expect.stringMatching(/^kind: it leaves out the tests that need the local node.*E2E_ACCEPT=kind/)],
  });
});
