import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';

const fileOf = (path: string): string => readFileSync(`${import.meta.dirname}/../../${path}`, 'utf8');

const TEXTS = {
  prose: () => 'The quick brown fox jumps over the lazy dog, and then it sleeps until the evening comes. ',
  /** The hard case for a scanner: in JSON, its quotes and line breaks are all escaped. */
  code: () => 'if (name === "port") {\n  return read("config.json", { key: "port" });\n}\n',
  cjk: () => '迅速な茶色の狐が怠惰な犬を飛び越える。Größe ✓ ',
  /** These two are real files, which repeat too seldom for a processor to learn them. */
  source: () => fileOf('node_modules/fastify/lib/reply.js'),
  json: () => fileOf('package-lock.json'),
  base64: () => createHash('shake256', { outputLength: 300_000 }).digest('base64'),
};

export type TextKind = keyof typeof TEXTS;

/** About `bytes` of UTF-8. */
export function textOf(kind: TextKind, bytes: number): string {
  const unit = TEXTS[kind]();
  const repeats = bytes / Buffer.byteLength(unit);
  return unit.repeat(Math.ceil(repeats)).slice(0, Math.round(unit.length * repeats));
}
