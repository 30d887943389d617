// Sets Cortex's entry in a client's config, and keeps all else: other servers, settings, comments.
import * as toml from '@decimalturn/toml-patch';
import * as jsonc from 'jsonc-parser';
import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../json/exact.ts';
import { SERVER_NAME, type Endpoint, type McpClient } from './agents.ts';

type Setting = [path: string[], value: unknown];

interface Format {
  parse(text: string): unknown;
  set(text: string, setting: Setting): string;
}

function table(root: unknown, path: string[]): Record<string, unknown> {
  const found = path.reduce((holder, key) => (isObject(holder) ? (holder[key] ??= {}) : holder), root);
  if (!isObject(found)) throw new Error(`it has no object to hold ${path.join('.')}`);
  return found;
}

const JSON_FORMAT: Format = {
  parse(text) {
    const errors: jsonc.ParseError[] = [];
    const value: unknown = jsonc.parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [error] = errors;
    if (error) throw new Error(`${jsonc.printParseErrorCode(error.error)} at character ${error.offset}`);
    return value === undefined ? {} : value;
  },
  set(text, [path, value]) {
    const formattingOptions = { insertSpaces: true, tabSize: 2 };
    return jsonc.applyEdits(text, jsonc.modify(text, path, value, { formattingOptions }));
  },
};

const TOML_FORMAT: Format = {
  parse: (text): unknown => toml.parse(text),
  set(text, [path, value]) {
    const root: unknown = toml.parse(text);
    table(root, path.slice(0, -1))[path.at(-1) ?? ''] = value;
    return toml.patch(text, root, { inlineTableStart: 2 });
  },
};

/** Flattens the entry into single values, so that what the user added to Cortex's entry stays too. */
function settings(value: unknown, path: string[]): Setting[] {
  if (!isObject(value)) return [[path, value]];
  return Object.entries(value).flatMap(([key, inner]) => settings(inner, [...path, key]));
}

/** Returns the text unchanged if it already holds the entry, and throws if the text cannot be parsed. */
export function withGateway(text: string, client: McpClient, { url, token }: Endpoint): string {
  const format = client.config.endsWith('.toml') ? TOML_FORMAT : JSON_FORMAT;
  const entry = client.entry(url, { Authorization: `Bearer ${token}` });
  return settings(entry, [client.servers, SERVER_NAME]).reduce((edited, [path, value]) => {
    const present = table(format.parse(edited), path.slice(0, -1))[path.at(-1) ?? ''];
    return isDeepStrictEqual(present, value) ? edited : format.set(edited, [path, value]);
  }, text);
}
