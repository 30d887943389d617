import { RE2JS } from 're2js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parseExact } from '../../json/exact.ts';
import { denyRules } from './testing/denial.ts';

function denialOf(when: string, args: string) {
  const rules = denyRules([{ when, message: 'No.' }]);
  expect(rules.faults).toEqual([]);
  return rules.evaluate(parseExact(`{"name":"write","arguments":${args}}`), 'ci')?.message;
}

test.for([
  ["tool == 'write' && workspace == 'ci' && args.a", '{"a":true}', '{"a":false}'],
  ["args.sql.matches('(?i)drop\\\\s+table')", '{"sql":"x; DROP  Table y"}', '{"sql":"select 1"}'],
  ["args.files.exists(f, f.path.matches('^/etc/'))", '{"files":[{"path":"/a"},{"path":"/etc/b"}]}', '{"files":[]}'],
  [
    "args.names.filter(n, n.matches('(?i)^x')).map(n, n.matches('(?i)Y')) == [true]",
    '{"names":["Xy"]}',
    '{"names":["Xz"]}',
  ],
  ["args.?mode.orValue('') in ['force']", '{"mode":"force"}', '{}'],
  ["'force' in args", '{"force":null}', '{"constructor":1,"__proto__":{"force":1}}'],
  ['args.n > 10', '{"n":1e2}', '{"n":10.0}'],
  ['args.n == 3', '{"n":3.0}', '{"n":4}'],
  ['args.n in [1, 2]', '{"n":2}', '{"n":3}'],
  ['args.id == 9007199254740993', '{"id":9007199254740993}', '{"id":9007199254740992}'],
  ["args.a == {'n': 1, 'b': {'c': null}}", '{"a":{"n":1.0,"b":{"c":null}}}', '{"a":{"n":1,"b":{"c":2}}}'],
  ['args.a == args.b', '{"a":{"n":[1.0]},"b":{"n":[1]}}', '{"a":{"n":[1]},"b":{"n":[2]}}'],
  ["args.exists(key, args[key] == 'x')", '{"a":1,"b":"x"}', '{"a":1,"b":"y"}'],
  ['size(args) > 1', '{"a":1,"b":2}', 'null'],
])('%s denies %s and passes %s', ([when, denied, passed]) => {
  expect(denialOf(when!, denied!)).toBe('No.');
  expect(denialOf(when!, passed!)).toBeUndefined();
});

test.for([
  ["args.path.startsWith('/etc')", '{}'],
  ["args.path.startsWith('/etc')", '{"path":["/etc"]}'],
  ["args.path.matches('^/etc')", '{"path":7}'],
  ['args.force', '{"force":"yes"}'],
  ['false', '"text"'],
])('%s fails on %s, and so denies', ([when, args]) => {
  expect(denialOf(when!, args!)).toMatch(/^No\. \(The rule could not judge/);
});

test.for([
  ["has(args.path) && args.path == '/etc'", '{"PATH":"/etc"}'],
  ["args.path == '/etc'", '{"path":"/tmp","Path":"/etc"}'],
  ["args.?host.orValue('') == 'x'", '{"hoſt":"x"}'],
  ["'force' in args.options", '{"options":{"Force":true}}'],
  ['args.list.exists(item, has(item.key))', '{"list":[{"\u212Aey":1}]}'],
  ['has(args.path)', '{},"Arguments":{"path":"/etc"}'],
  ["tool == 'remove'", '{},"NAME":"remove"'],
])('%s is not passed by another spelling of a key: %s', ([when, args]) => {
  expect(denialOf(when!, args!)).toMatch(/could be taken for/);
});

test('keys that differ in case are allowed where no rule reads them', () => {
  expect(denialOf("args.path == '/etc'", '{"path":"/tmp","env":{"PATH":"/bin","path":"x"}}')).toBeUndefined();
});

test('a pattern that would backtrack for ever still gives an answer', () => {
  const args = JSON.stringify({ list: [`${'a'.repeat(100_000)}!`] });
  expect(denialOf("args.list[0].matches('^(a+)+$') || args.list.all(x, x.matches('^(a|aa)+$'))", args)).toBeUndefined();
});

test('a text too long for its pattern is denied unread', () => {
  const args = (length: number) => JSON.stringify({ text: 'x'.repeat(length) });
  expect(denialOf("args.text.matches('(?i)rm +-rf')", args(2 ** 21))).toBeUndefined();
  expect(denialOf("args.text.matches('(?i)rm +-rf')", args(2 ** 24))).toMatch(/too much text/);
});

test("many texts together cannot outlast a call's allowance, and the next call has its own", () => {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 100));
  onTestFinished(() => clock.mockRestore());
  const rules = denyRules([{ when: "args.list.exists(text, text.matches('y'))" }]);
  const call = (length: number) => ({ name: 'any', arguments: { list: Array.from({ length }, () => 'x') } });
  expect(rules.evaluate(call(20), 'ci')?.message).toMatch(/too much text/);
  expect(rules.evaluate(call(5), 'ci')).toBeUndefined();
});

const numbers = (length: number, from = 0) => Array.from({ length }, (_, at) => from + at);

test.for([
  'args.a.exists(x, args.b.exists(y, x == y))',
  '!args.a.all(x, args.b.all(y, x != y))',
  'args.a.exists_one(x, args.b.exists_one(y, x == y))',
  'args.a.filter(x, args.b.filter(y, x == y) != []) != []',
  'args.a.map(x, x in args.b, x) != []',
  'args.a.exists(x, x in args.b)',
  'args.a.exists(x, args.b.exists(y, x == y) || false)',
  "cel.bind(b, args.b, {'found': args.a.map(x, b.exists(y, x == y))}.found.exists(found, found))",
])('%s is cut short on large arguments, and the next call has its own allowance', (when) => {
  const rules = denyRules([{ when }]);
  const call = (length: number) => ({ name: 'any', arguments: { a: numbers(length), b: numbers(length, length) } });
  expect(rules.evaluate(call(300_000), 'ci')?.message).toMatch(/its loops take over 250 ms/);
  expect(rules.evaluate(call(20), 'ci')).toBeUndefined();
});

test("a short loop passes however slow the process is, and matches take nothing from a long loop's allowance", () => {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 1000));
  onTestFinished(() => clock.mockRestore());
  expect(denialOf('args.list.exists(n, n < 0)', JSON.stringify({ list: numbers(20) }))).toBeUndefined();

  clock.mockImplementation(() => now);
  const match = vi.spyOn(RE2JS.prototype, 'test').mockImplementation(() => (now += 10) < 0);
  onTestFinished(() => match.mockRestore());
  expect(
    denialOf("args.list.exists(n, string(n).matches('x'))", JSON.stringify({ list: numbers(90) })),
  ).toBeUndefined();
});

test.for([
  ['tool ==', /Unexpected/],
  ["tol == 'x'", /tol/],
  ['tool + "x"', /gives string/],
  ['tool.matches(args.pattern)', /matches\(\) takes a quoted string/],
  ["tool.matches('(')", /missing closing/],
  ["tool.matches('(?=x)')", /regexp/],
  ["duration(args.wait) > duration('1s')", /duration\(\) takes a quoted string/],
] as const)('%s does not compile, and every call is denied', ([when, message]) => {
  const rules = denyRules([{ when: 'false' }, { when }]);
  expect(rules.faults).toMatchObject([{ path: ['deny', 1, 'when'], message: expect.stringMatching(message) }]);
  expect(rules.evaluate({ name: 'any' }, 'ci')?.by).toBe('deny[1]');
});

test('the first rule that is true decides', () => {
  const rules = denyRules([{ when: 'false' }, { when: 'true' }, { when: 'true', message: 'Later.' }]);
  expect(rules.evaluate({ name: 'any' }, 'ci')).toEqual({ by: 'deny[1]', message: expect.stringContaining('deny[1]') });
});
