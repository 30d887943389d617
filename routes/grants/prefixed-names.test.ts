import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { denyRules } from '../rules/testing/denial.ts';
import { nameFilter, passes } from './grants.ts';

const TOOLS = ['git_status', 'git_push', 'status', 'ping'];

const deniedBy = (when: string, server?: string) => {
  const rules = denyRules([{ when }], server);
  expect(rules.faults).toEqual([]);
  return TOOLS.filter((name) => rules.evaluate({ name }, 'w'));
};

test.for([
  ["tool == 'git_git_push'", ['git_push']],
  ["'git_ping' == tool && workspace == 'w'", ['ping']],
  ["tool.startsWith('git_git_')", ['git_status', 'git_push']],
  ["tool.matches('^git_(ping|git_p.*)$')", ['git_push', 'ping']],
  ["['git_pi'].exists(start, tool.startsWith(start))", ['ping']],
  ["tool != 'git_status'", ['git_push', 'status', 'ping']],
  ["!(tool in ['git_status', 'ping'])", ['git_push', 'status']],
  ["tool.contains('git')", ['git_status', 'git_push']],
] as const)('on the server git, %s denies %j', ([when, denied]) => {
  expect(deniedBy(when, 'git')).toEqual(denied);
});

test("a glob that merely holds the server's name does not deny all of its tools", () => {
  expect(TOOLS.filter(nameFilter('git', [{ deny: ['*git*'] }]))).toEqual(['status', 'ping']);
});

test('a prefixed name never opens a tool that its own name leaves closed', async () => {
  const name = fc.constantFrom(...TOOLS, ...TOOLS.map((tool) => `git_${tool}`), 'git_*', '*_p*');
  const test = fc.tuple(fc.constantFrom('', '!'), name).map(([not, text]) => `${not}(tool == '${text}')`);
  const rule = fc.tuple(test, fc.constantFrom('&&', '||'), test).map((parts) => parts.join(' '));
  await fc.assert(
    fc.property(rule, fc.array(name), fc.array(name), (when, allow, deny) => {
      expect(deniedBy(when, 'git')).toEqual(expect.arrayContaining(deniedBy(when)));
      for (const tool of TOOLS.filter(nameFilter('git', [{ allow, deny }])))
        expect(passes([{ allow, deny }], tool)).toBe(true);
    }),
    { seed: 2027, numRuns: 200 },
  );
});
