// Sets Cortex's entry in a client's config, and keeps all else: other servers, settings, comments.
import * as toml from '@decimalturn/toml-patch';
import * as jsonc from 'jsonc-parser';
import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../json/exact.ts';
import { SERVER_NAME, type Endpoint, type McpClient } from './agents.ts';

/** An undefined value removes what is at the path. */
export type Setting = [path: string[], value: unknown];

interface Format {
  parse(text: string): unknown;
  set(text: string, setting: Setting): string;
}

function table(root: unknown, path: string[]): Record<string, unknown> {
  const found = path.reduce((holder, key) => (isObject(holder) ? (holder[key] ??= {}) : holder), root);
  if (!isObject(found)) throw new Error(`it has no object to hold ${path.join('.')}`);
  return found;
}

/** The library also removes the comments around a member. It is left only the last member, which has no comma to take along. */
function withoutMember(text: string, path: string[]): string | undefined {
  const tree = jsonc.parseTree(text, [], { allowTrailingComma: true });
  const member = tree && jsonc.findNodeAtLocation(tree, path)?.parent;
  const after = member && text.slice(member.offset + member.length);
  if (!member || !after?.startsWith(',')) return undefined;
  return text.slice(0, member.offset) + after.replace(/^,[ \t]*(\r?\n[ \t]*)?/, '');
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
    const cut = value === undefined ? withoutMember(text, path) : undefined;
    if (cut !== undefined) return cut;
    const formattingOptions = { insertSpaces: true, tabSize: 2 };
    return jsonc.applyEdits(text, jsonc.modify(text, path, value, { formattingOptions }));
  },
};

const TOML_FORMAT: Format = {
  parse: (text): unknown => toml.parse(text),
  set(text, [path, value]) {
    const root: unknown = toml.parse(text);
    const [holder, key = ''] = [table(root, path.slice(0, -1)), path.at(-1)];
    if (value === undefined) delete holder[key];
    else holder[key] = value;
    return toml.patch(text, root, { inlineTableStart: 2, trailingComma: false });
  },
};

/** Flattens the entry into single values, so that what the user added to Cortex's entry stays too. */
function settings(value: unknown, path: string[]): Setting[] {
  if (!isObject(value)) return [[path, value]];
  return Object.entries(value).flatMap(([key, inner]) => settings(inner, [...path, key]));
}

const formatOf = (file: string): Format => (file.endsWith('.toml') ? TOML_FORMAT : JSON_FORMAT);

/** Throws if the text cannot be parsed. */
export const valueAt = (text: string, file: string, path: string[]): unknown =>
  table(formatOf(file).parse(text), path.slice(0, -1))[path.at(-1) ?? ''];

/** Returns the text unchanged if it already has these settings. */
export const withSettings = (text: string, file: string, all: Setting[]): string =>
  all.reduce(
    (edited, [path, value]) =>
      isDeepStrictEqual(valueAt(edited, file, path), value) ? edited : formatOf(file).set(edited, [path, value]),
    text,
  );

export const withDefault = (text: string, file: string, [path, value]: Setting): string =>
  valueAt(text, file, path) === undefined ? withSettings(text, file, [[path, value]]) : text;

export function withGateway(text: string, client: McpClient, { url, token }: Endpoint): string {
  const entry = client.entry(url, { Authorization: `Bearer ${token}` });
  return withSettings(text, client.config, settings(entry, [client.servers, SERVER_NAME]));
}
