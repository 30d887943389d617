// Which parts of a secret are masked, and at what cost.
import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { maskOf } from './mask.ts';

test.for([
  ['postgres://app:hunter2@db.internal/app', 'hunter2'],
  ['mongodb://app:p%40ss%2F1@one:27017,two:27017/app', 'p@ss/1'],
  ['redis://:p@ss#1@cache', 'p@ss#1'],
  ['amqp://app:a/b%c@queue', 'a/b%c'],
  ['jdbc:postgresql://db/app?user=app&password=hunter2&ssl=true', 'hunter2'],
])('the password of %s is masked when it appears alone', ([url, password]) => {
  for (const once of [false, true]) expect(maskOf([url], { once })(`tried ${password} once`)).toBe('tried *** once');
});

test('a long secret does not make each line slow', () => {
  const secret = randomBytes(48_000).toString('base64');
  const mask = maskOf([secret]);
  const line = 'request finished with some ordinary text '.repeat(45);
  const start = process.cpuUsage();
  for (let count = 0; count < 50; count++) expect(mask(line + secret.slice(900, 908))).toBe(`${line}***`);
  expect(process.cpuUsage(start).user).toBeLessThan(1_000_000);
});
