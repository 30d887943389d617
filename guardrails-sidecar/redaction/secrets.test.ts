// Where a secret begins and ends, and what only looks like one.
import { generateKeyPairSync } from 'node:crypto';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { redactSecrets, redactText } from './redact.ts';
import { plantedJwt, plantedToken } from '../testing/tables.ts';

const MASK = '[REDACTED]';
const [HEADER, FOOTER] = ['BEGIN', 'END'].map((word) => `-----${word} PRIVATE KEY-----`);
const escaping = (signs: RegExp) => (text: string) =>
  JSON.stringify(text).replaceAll(signs, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** A string as JSON, from the encoders of JavaScript, Go, PHP, and .NET or Gson. */
const ENCODERS = [
  (text: string) => JSON.stringify(text),
  escaping(/[&<>]/g),
  (text: string) => JSON.stringify(text).replaceAll('/', '\\/'),
  escaping(/[&<>+='\u0080-\uffff]/g),
];

/** Checks the text through each encoder, as the message itself and as JSON within its text. */
function expectRedacted(text: string, expected: string) {
  for (const encode of ENCODERS) {
    const json = Buffer.from(encode(text));
    expect(JSON.parse(String(redactSecrets(json) ?? json))).toBe(expected);
    expect(JSON.parse(redactText(encode(text)))).toBe(expected);
  }
}

test.for([
  `if (pem.startsWith('${HEADER}')) return parse(pem);\nmore(code);`,
  `const pem = '${HEADER}\\n' + body + '\\n${FOOTER}';`,
  `${HEADER}\n...\n${FOOTER}`,
  `It starts with ${HEADER}, see https://github.com/nodejs/node/blob/main/lib/internal/crypto/keys`,
  'https://api.example.com:8443,ops@example.com',
  'http://redis:6379;ops@example.com',
  'https://example.com,mailto:ops@example.com',
  '[docs](https://example.com:8443)<ops@example.com>',
  'http://localhost:3000?email=me@example.com',
  'http://localhost:${PORT}?email=me@example.com',
  'https://example.de:8443,ops@example.de',
  'https://example.de,owner:ops@example.de',
  'http://${HOST}:3000?email=me@example.com',
  "['http://localhost:3000','@scope']",
  "postgres://app:{quote(env['PW'])}@db",
  'postgres://app:<your-password>@db',
  'docker://alpine:3.22@sha256:0123',
  'postgres://${USER}:${PASSWORD}@db',
  'postgres://${USER:-app}:${PASSWORD:-app}@db',
  'https://user:password@example.com',
  ...['$DB_PASSWORD', '$(PASSWORD)', '{password}', '{{.Password}}', '#{pw}', '<password>', '%s', '%(pw)s', '****'].map(
    (placeholder) => `postgres://app:${placeholder}@db/x`,
  ),
  "'postgres://app:'+password+'@db'",
])('%j is left alone', (text) => expectRedacted(text, text));

test('a prefix that a file in base64 holds by chance is left alone', () => {
  for (const chance of [`/AKIA${'A'.repeat(16)}+`, `-hf_${'A'.repeat(40)}_`]) {
    const file = `${'A'.repeat(300)}${chance}AAA`;
    expect(redactText(file)).toBe(file);
  }
});

test('a key in a long path is masked', () => {
  const key = `AKIA${'B'.repeat(16)}`;
  for (const path of [`/${'a/'.repeat(130)}KEY`, `/${'a/'.repeat(130)}KEY/b`, `/${'a'.repeat(300)}/KEY`]) {
    expect(redactText(path.replace('KEY', key))).toBe(path.replace('KEY', MASK));
  }
});

test.for([
  'a&b',
  'p@ss',
  'p@ss@w0rd',
  '@home',
  'pa#ss',
  'wh?t',
  'a<b>c',
  '1234',
  '2024!x',
  '1234;Xy9',
  '2024#winter',
  '9?kLm2xx',
  '{aB3$x9}',
  '<k9Zq!x>',
  'p@ss.word#1',
  'p@ss.word;X1',
  '$ecret',
  'é+=',
  'aB3'.repeat(700),
])('the password %j is masked as a whole', (password) => {
  for (const user of ['app', '', 'me@example.com', '${USER}', "o'neil", "ada.o'neil", 'CORP;ada']) {
    expectRedacted(`mysql://${user}:${password}@db`, `mysql://${user}:${MASK}@db`);
    const url = (secret: string) => `see postgres://${user}:${secret}@db.example.com:5432,ops@example.com`;
    expectRedacted(url(password), url(MASK));
  }
});

test('any password of the characters that people use is masked, and nothing else', async () => {
  const password = fc.stringMatching(/^[a-w][\w&@!$*+=~^%:-]{7,30}$/);
  const after = fc.constantFrom('', '/db?to=a@b', '?to=a@b', ' me@example.com', '\nme@example.com', '"me@example.com');
  await fc.assert(
    fc.property(password, after, (secret, rest) =>
      expectRedacted(`amqp://app:${secret}@queue${rest}`, `amqp://app:${MASK}@queue${rest}`),
    ),
    { seed: 6, numRuns: 300 },
  );
});

const rsa = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey;
const ec = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey;
const locked = { cipher: 'aes-128-cbc', passphrase: 'open' };
const KEYS = [
  rsa.export({ format: 'pem', type: 'pkcs1' }),
  rsa.export({ format: 'pem', type: 'pkcs1', ...locked }),
  rsa.export({ format: 'pem', type: 'pkcs8', ...locked }),
  ec.export({ format: 'pem', type: 'sec1' }),
  ec.export({ format: 'pem', type: 'pkcs8' }),
  generateKeyPairSync('ed25519').privateKey.export({ format: 'pem', type: 'pkcs8' }),
].map((pem) => String(pem).trim());

test.for(['\n', '\r\n', '\n    ', ' ', '\\n', '\n+', '\n-', '\n    12\t', '\nconfig/tls/key.pem-12-', '\\n" +\n  "'])(
  'a key with %j between its lines is masked, and the text around it stays',
  (between) => {
    for (const key of KEYS) expectRedacted(`a ${key.replaceAll('\n', between)} b`, `a ${MASK} b`);
  },
);

test('a key that is cut short is masked to its last line', () => {
  const rest = '\n[cut short]\nThe next file';
  for (const length of [100, 170, 400]) expectRedacted(KEYS[0].slice(0, length) + rest, MASK + rest);
});

test('a mention of a header hides no key that follows', () => {
  expectRedacted(`${HEADER} begins one: ${KEYS[4]}`, `${HEADER} begins one: ${MASK}`);
});

test("the protocol's own fields stay, and the same text anywhere else is masked", () => {
  const check = (method: string, message: (elsewhere: string) => object) => {
    for (const indent of [0, 2]) {
      const masked = redactSecrets(Buffer.from(JSON.stringify(message(plantedJwt), null, indent)), method);
      expect(JSON.parse(String(masked))).toEqual(message(MASK));
    }
  };
  const own = plantedJwt;
  const blocks = (text: string) => [{ type: 'image', data: own }, { resource: { blob: own, text } }, { text }, 1, {}];
  const visit = (message: string) => ({ mode: 'url', url: `https://a.example/?state=${own}`, message });
  check('tools/call', (text) => ({
    requestState: own,
    nextCursor: own,
    content: blocks(text),
    structuredContent: { requestState: text, content: [{ data: text }] },
    inputRequests: { a: { params: visit(text) }, b: { params: { messages: [{ content: blocks(text) }] } } },
    constructor: { data: text },
  }));
  check('resources/read', (text) => ({ contents: [{ blob: own }, { text }], requestState: { text } }));
  check('prompts/get', (text) => ({ messages: blocks(text).map((content) => ({ content })) }));
  check('notifications/progress', (message) => ({ progressToken: own, message }));
  check('notifications/message', (data) => ({ data, requestState: data }));
  check('elicitation/create', visit);
  check('error', (message) => ({ message, data: { url: message, elicitations: [visit(message)] } }));
});

test('any JSON stays valid, and any bytes get an answer', async () => {
  const key = fc.constantFrom('content', 'data', 'requestState', 'inputRequests', 'params', 'url');
  const piece = fc.constantFrom(
    HEADER,
    FOOTER,
    KEYS[5],
    plantedToken,
    '://',
    'a:b',
    '@',
    '\\',
    '"',
    '\n',
    'u0026',
    ' ',
  );
  const value = fc.anything({ key, values: [fc.string({ unit: piece }), fc.integer()] });
  await fc.assert(
    fc.property(value, fc.nat(), (message, cut) => {
      const json = Buffer.from(JSON.stringify(message));
      expect(() => JSON.parse(String(redactSecrets(json) ?? json))).not.toThrow();
      expect(() => redactSecrets(json.subarray(0, cut % json.length))).not.toThrow();
    }),
    { seed: 6, numRuns: 1000 },
  );
});

test.for(
  `eyJ eyJa.eyJ eyJa.eyJb. ya29. GOCSPX- ghp_ github_pat_ glpat- npm_ pypi-AgE dckr_pat_ hf_ xoxb- xapp-1- sk_live_
   sk-ant- sk- :// ://a:`
    .split(/\s+/)
    .concat(HEADER),
)('a run of 8 MB after %s is searched to its end', (start) => {
  expect(redactText(`${start}${'a'.repeat(8_000_000)}\n. ${plantedToken}`).slice(-12)).toBe(`. ${MASK}`);
});

test('the source and the manuals of real libraries do not change', () => {
  const libraries = '{jose,undici,yaml,@grpc,@kubernetes,@modelcontextprotocol,mongodb,openid-client}';
  const cwd = join(import.meta.dirname, '../../node_modules');
  const files = globSync(`${libraries}/**/*.{js,ts,md}`, {
    cwd,
    withFileTypes: true,
    exclude: ['**/zod', '**/fast-uri', '**/@types'],
  });
  const texts = files
    .filter((file) => file.isFile())
    .map((file) => readFileSync(join(file.parentPath, file.name), 'utf8'));
  expect(texts.filter((text) => text.includes(HEADER)).length).toBeGreaterThan(0);
  expect(texts.reduce((sum, text) => sum + text.length, 0)).toBeGreaterThan(10_000_000);
  expect(texts.filter((text) => redactText(text) !== text).map((text) => text.slice(0, 200))).toEqual([]);
});
