import { expect, test } from 'vitest';
import { isLogLevel, wantsLog } from './call.ts';

test('the log levels are those of RFC 5424, in its order', () => {
  const levels = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];
  expect(levels.filter(isLogLevel)).toEqual(levels);
  expect(levels.filter((level) => wantsLog('notice', level))).toEqual(levels.slice(2));
});
