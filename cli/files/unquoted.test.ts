import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { runCortex } from '../../testing/cortex.ts';
import { cortex, folderWith } from '../../testing/command.ts';
import { readDocuments } from './documents.ts';
import { formatFault } from './fault.ts';
import { resourcesIn } from './read.ts';

const HEAD = 'apiVersion: cortex.dev/v1alpha1\nkind: McpServer\nmetadata: {name: files}\nspec:\n  command: [x]\n';
const withRule = (when: string) => `${HEAD}  guardrails:\n    deny:\n      - when: ${when}\n`;
const NEGATED = "! args.path.startsWith('/src/')";

const read = (text: string) => resourcesIn({ sources: [{ file: 'a.yaml', text }], faults: [] });
const faultsIn = (text: string) => read(text).faults.map(formatFault);

test.for([['validate'], ['render'], ['dev', '--port=0'], ['guardrails', '--port=0']])(
  '%s refuses a rule that would lose its !, and says to quote it',
  async (args) => {
    await using run = runCortex([...args, '-f', folderWith({ 'a.yaml': withRule(NEGATED) })]);
    await run.says(/a\.yaml:8|listening/);
    expect(run.output()).toMatch(/a\.yaml:8: spec\.guardrails\.deny\[0\]\.when: .*unknown tag.*in quotes/);
    expect(await run.closed).toBe(1);
  },
);

test.for([
  '!has(args.path)',
  "!has(args.path) && tool == 'read'",
  "!has(args.path) || tool == 'read'",
  "!(tool == 'read')",
  "!(tool in ['read'])",
  '!!has(args.path)',
  "!\n          args.path.startsWith('/')",
  "&& tool == 'read'",
  "*tool == 'read'",
  "args.text.contains('see #1')",
  "'read' == tool",
  "['read'].exists(name, name == tool)",
  "tool == 'read' ? true : false",
])('validate says to quote the rule %s', (when) => {
  expect(cortex(['validate', '-f', '-'], { input: withRule(when) })).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^-:[89]: .* in quotes\n1 fault/),
  });
});

test.for([
  ['  tools: {deny: [*_delete]}', 'spec.tools.deny[0]', '*'],
  ['  tools: {allow: [read, *]}', 'spec.tools.allow[1]', '*'],
  ['  tools: {deny: [! read]}', 'spec.tools.deny[0]', '!'],
  ['  env: [{name: KEY, value: !hunter2 }]', 'spec.env[0].value', '!'],
  ['  env: [{name: KEY, value: &hunter2 }]', 'spec.env[0].value', '&'],
] as const)('%s is refused at its field, and its text is not repeated', ([line, field, sign]) => {
  const faults = faultsIn(`${HEAD}${line}\n`);
  expect(faults).toEqual([expect.stringContaining(`a.yaml:6: ${field}: YAML reads the leading ${sign} `)]);
  expect(faults.join()).not.toContain('hunter2');
});

test.for([
  [`"${NEGATED}"`, NEGATED],
  [`>-\n          ${NEGATED}`, NEGATED],
  [`!!str "${NEGATED}"`, NEGATED],
  ["&rule tool != 'read' && !has(args.path) # why", "tool != 'read' && !has(args.path)"],
])('the rule %s is read whole', ([written, when]) => {
  const { servers, faults } = read(withRule(written!));
  expect([faults, servers[0]?.resource.spec.guardrails?.deny]).toEqual([[], [{ when }]]);
});

test("another program's file may have tags of its own", () => {
  expect(faultsIn('services:\n  web:\n    ports: !reset []\n')).toEqual([]);
});

test('a rule with no quotes is read as it was written, or refused', async () => {
  const terms = fc.constantFrom('has(args.a)', "(tool == 'a')", 'args.b', "args.c.contains(' #')", "('a' in args.d)");
  const negated = fc.tuple(fc.constantFrom('', '', '!', '! ', '!!', '! !'), terms).map((parts) => parts.join(''));
  const rules = fc.tuple(fc.array(negated, { minLength: 1, maxLength: 3 }), fc.constantFrom(' && ', ' || ', '&&'));
  const property = fc.property(rules, ([parts, operator]) => {
    const when = parts.join(operator);
    const { servers, faults } = read(withRule(when));
    if (faults.length > 0) expect(faults.map(formatFault)).toEqual([expect.stringContaining('in quotes')]);
    else expect(servers[0]?.resource.spec.guardrails?.deny).toEqual([{ when }]);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a document that is no mapping holds no object', () => {
  expect(readDocuments({ file: '-', text: '!a b\n---\n[!a b]\n---\n' })).toEqual({ objects: [], faults: [] });
});
