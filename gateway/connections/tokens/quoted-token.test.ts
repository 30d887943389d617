import { expect, test } from 'vitest';
import { RawObject } from '../../../json/raw.ts';
import { resultWithout } from './quoted-token.ts';

const masked = (json) =>
  resultWithout('ab/cdefgh+ij', RawObject.scan(Buffer.from(json)))
    .toBuffer()
    .toString();

test.each(['ab/cdefgh+ij', 'ab\\/cdefgh+ij', 'ab/cdefgh\\u002Bij'])('a token written as %s is masked', (written) => {
  expect(masked(`{"id":12345678901234567890,"text":"bad ${written}!"}`)).toBe(
    '{"id":12345678901234567890,"text":"bad [REDACTED]!"}',
  );
});

test('a result without the token keeps its bytes', () => {
  expect(masked('{"text":"\\u0061 \\/"}')).toBe('{"text":"\\u0061 \\/"}');
});
