import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { quote } from './mask.ts';

const secrets = fc.stringMatching(/^[A-Za-z0-9+/=_"-]{8,60}$/);

test('no long piece of a Secret is left, wherever the text is cut', async () => {
  const property = fc.property(secrets, fc.nat(1200), fc.nat(1200), fc.nat(20), (secret, before, after, cut) => {
    const shown = quote(`${secret.slice(cut)}${'.'.repeat(before)}${secret}${'.'.repeat(after)}`, [`${secret}\n`]);
    for (let at = 0; at + 8 <= secret.length; at++) expect(shown).not.toContain(secret.slice(at, at + 8));
    expect(shown.length).toBeLessThan(1100);
  });
  await fc.assert(property, { seed: 1 });
});

test.for([(text: string) => text, encodeURIComponent, btoa, (text: string) => JSON.stringify(text).slice(1, -1)])(
  'a value is masked in each usual spelling (%#)',
  (spell) => expect(quote(`as ${spell('p@"ss')} here`, ['p@"ss'])).toBe('as *** here'),
);

test('a text with no Secret in it is left alone, even where a value is a single digit', () => {
  expect(quote('exited with code 1 ✓', ['1', 'hunter22'])).toBe('exited with code 1 ✓');
});
