import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseSettings, settingsSchema } from './settings.ts';

test('with nothing set, or a key left blank, the defaults hold', () => {
  expect(parseSettings({ host: '' })).toEqual(parseSettings());
  expect(parseSettings()).toMatchObject({ ok: true, value: { host: 'cortex.localhost' } });
});

test('values are YAML', () => {
  const data = {
    image: 'registry.example.com:5000/cortex:1',
    allowedHosts: '- a.example.com\r\n',
    concurrentUpgrades: '5',
  };
  expect(parseSettings(data)).toMatchObject({
    value: { image: data.image, allowedHosts: ['a.example.com'], concurrentUpgrades: 5 },
  });
});

test.for([
  ['hots', 'a.example.com'],
  ['host', 'a`) || Host(`b'],
  ['traefik', '[]'],
  ['privateRanges', '[10.0.0.0]'],
  ['allowedOrigins', '[https://app.example.com/]'],
  ['tls', '{unclosed'],
] as const)('%s: %s is refused by its key', ([key, value]) => {
  expect(parseSettings({ [key]: value })).toMatchObject({ ok: false, message: expect.stringContaining(key) });
});

test('any text gives settings, or a fault that names its key', async () => {
  const property = fc.property(
    fc.constantFrom(...Object.keys(settingsSchema.shape)),
    fc.oneof(fc.string(), fc.json()),
    (key, text) => {
      const result = parseSettings({ [key]: text });
      expect(result.ok || result.message.startsWith(key)).toBe(true);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 500 });
});
