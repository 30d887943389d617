import { generateKeyPairSync } from 'node:crypto';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { newToken } from '../../routes/credentials.ts';
import { redactSecrets } from './redact.ts';

const run = (length: number, unit = 'aB3') => unit.repeat(length).slice(0, length);
const encoded = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
const privateKey = String(generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' })).trim();

const secrets = [
  ...Object.entries({
    AIza: 35,
    'ya29.': 60,
    'GOCSPX-': 28,
    ghp_: 36,
    ghs_: 80,
    github_pat_: 82,
    'glpat-': 20,
    npm_: 36,
    'pypi-AgE': 90,
    dckr_pat_: 27,
    hf_: 34,
    'xoxb-': 50,
    sk_live_: 24,
    'sk-ant-': 95,
    'sk-': 48,
  }).map(([prefix, length]) => prefix + run(length)),
  `AKIA${run(16, 'Q7')}`,
  ['SG', run(22), run(43)].join('.'),
  [encoded({ alg: 'HS256' }), encoded({ sub: 'alice' }), run(43)].join('.'),
  newToken(),
  privateKey,
];

const redacted = (value: unknown) => {
  const bytes = Buffer.from(JSON.stringify(value));
  return JSON.parse(String(redactSecrets(bytes) ?? bytes));
};

test('each format is masked in text, in structured content and in JSON within text', () => {
  const result = (secret: string) => ({
    content: [{ type: 'text', text: `é\n${secret}\tTOKEN=${secret} \u001b[1m${secret}` }],
    structuredContent: { list: [secret], nested: JSON.stringify({ secret }) },
  });
  for (const secret of secrets) expect(redacted(result(secret))).toEqual(result('[REDACTED]'));
});

test('a URL loses only its password, and a key that is cut short is masked too', () => {
  expect(redacted(['postgres://app:pàss:1@db:5432/x', privateKey.slice(0, 50), 'next'])).toEqual([
    'postgres://app:[REDACTED]@db:5432/x',
    '[REDACTED]',
    'next',
  ]);
});

test('secrets that overlap get one mask', () => {
  expect(redacted([`https://me:${secrets[3]}@host`, `xoxb-${run(30)}${privateKey} end`])).toEqual([
    'https://me:[REDACTED]@host',
    '[REDACTED] end',
  ]);
});

test.for([
  `task-${run(48)}`,
  `+AIza${run(35)}/${run(40)}`,
  'https://example.com:8443/a@b',
  'git://git@example.com:owner/name',
  '-----BEGIN CERTIFICATE-----',
  encoded({ a: 'long object, though not a token' }),
  `\n${'pm_'}${run(36)}`,
  'postgres://app:[REDACTED]@db',
])('%j is left alone', (text) => {
  expect(redactSecrets(Buffer.from(JSON.stringify({ text })))).toBeUndefined();
});

test('in any text the secret is masked, the rest is unchanged, and the JSON stays valid', async () => {
  const text = fc.string({
    unit: fc.oneof(fc.constantFrom('\\', '"', '\n', 'n'), fc.string({ unit: 'binary', maxLength: 1 })),
  });
  const gap = fc.constantFrom(' ', '\n', '"', '\\', '\u0001', '→');
  await fc.assert(
    fc.property(
      fc.tuple(text, gap, text),
      fc.constantFrom(...secrets),
      fc.jsonValue(),
      ([before, space, after], secret, other) => {
        const result = (middle: string) => JSON.parse(JSON.stringify([other, before + space + middle + space + after]));
        expect(redacted(result(secret))).toEqual(result('[REDACTED]'));
      },
    ),
    { seed: 6, numRuns: 2000 },
  );
});

test('megabytes of near misses are searched to the end', () => {
  for (const unit of [
    'eyJ',
    'eyJ-',
    'eyJa.eyJb.c.',
    'eyJa.eyJb.c/',
    'a.eyJ.',
    'sk-',
    '://a:',
    '-----BEGIN ',
    'ghp_',
    '\\',
    'xoxb-',
    'a',
  ]) {
    const [, last] = redacted([`eyJ${unit.repeat(4_000_000 / unit.length)}`, secrets[0]]);
    expect(last).toBe('[REDACTED]');
  }
});
