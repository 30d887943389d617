// The server entries in a client's config, wherever that client keeps them.
import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import * as toml from '@decimalturn/toml-patch';
import { getNodeValue, parseTree, printParseErrorCode, type Node, type ParseError } from 'jsonc-parser';
import { isObject } from '../../json/exact.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { adviceOnLine, formatFault } from '../files/fault.ts';
import type { SourceFile } from '../files/sources.ts';
import type { Entry } from './entry.ts';
import { registryEntry } from './registry.ts';
import { withRulesIn } from './switches.ts';

export class NoServers extends Error {}

type Place = [path: string[], node: Node];

function childrenOf([path, node]: Place): Place[] {
  const pairs = node.type === 'object' ? (node.children ?? []) : [];
  return pairs.flatMap(({ children: [key, value] = [] }): Place[] =>
    key && value ? [[[...path, String(key.value)], value]] : [],
  );
}

/** A key that is there twice is followed twice, so that neither of its values is lost. */
const below = (places: Place[], step: string): Place[] =>
  places.flatMap(childrenOf).filter(([path]) => step === '*' || path.at(-1) === step);

const PLACES = [
  ['mcpServers', '*'],
  // VS Code's mcp.json, and its settings.json in both spellings.
  ['servers', '*'],
  ['mcp', 'servers', '*'],
  ['mcp.servers', '*'],
  // ~/.claude.json, and Zed.
  ['projects', '*', 'mcpServers', '*'],
  ['context_servers', '*'],
];

/** Where clients look for a project's own config. */
export const PROJECT_CONFIGS = [
  ['.mcp.json', '.vscode/mcp.json', '.vscode/settings.json', '.cursor/mcp.json', '.github/mcp.json', '.roo/mcp.json'],
  ['.gemini/settings.json', '.codex/config.toml', '.zed/settings.json', '.agents/mcp_config.json'],
  ['.opencode/opencode.json', 'opencode.json', 'opencode.jsonc'],
].flat();

function projectOfFile(file: string): string | undefined {
  const path = resolve(file);
  const own = PROJECT_CONFIGS.find((one) => path.endsWith(`/${one}`));
  const folder = own && realpathSync(path.slice(0, -own.length));
  const isUsers = folder === realpathSync(homedir()) || folder?.endsWith('/.config/opencode');
  return isUsers ? undefined : folder;
}

const isServer = (place: Place): boolean =>
  childrenOf(place).some(([path]) => ['command', 'url', 'serverUrl'].includes(path.at(-1) ?? ''));

function treeOf({ file, text }: SourceFile, lineAt: (offset: number) => number): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (root && !first) return root;
  // The text itself is not quoted, since it may be a credential.
  const cause = printParseErrorCode(first?.error ?? 4).replaceAll(/\B[A-Z]/g, ' $&');
  const [line, message] = [lineAt(first?.offset ?? 0), `not JSON: ${cause.toLowerCase()}`];
  throw new Error(formatFault({ file, line, message, suggestion: adviceOnLine(text, line) }));
}

function jsonEntries(source: SourceFile): Entry[] {
  const { file, text } = source;
  const lineAt = (offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;
  const tree = treeOf(source, lineAt);
  const top: Place[] = [[[], tree]];
  const root: unknown = getNodeValue(tree);
  const described = registryEntry(root);
  if (described) return [{ ...described, file, path: [] }];
  // opencode has them right under `mcp`, where other clients keep settings.
  const placed = [
    ...PLACES.flatMap((place) => place.reduce(below, top)),
    ...['mcp', '*'].reduce(below, top).filter(isServer),
  ];
  // A project's .mcp.json may hold the entries with nothing around them.
  const bare = below(top, '*');
  const inputs = isObject(root) ? (root.inputs ?? objectAt(root, 'mcp')?.inputs) : undefined;
  return (placed.length === 0 && bare.some(isServer) ? bare : placed).map(([path, node]) => {
    const [name = '', project] = [
      path.at(-1),
      path[0] === 'projects' && path.length > 1 ? path[1] : projectOfFile(file),
    ];
    const entry = {
      name,
      value: getNodeValue(node) as unknown,
      file,
      line: lineAt(node.offset),
      path,
      project,
      inputs,
    };
    return withRulesIn(root, entry);
  });
}

function tomlEntries({ file, text }: SourceFile): Entry[] {
  try {
    const servers = Object.entries(objectAt(toml.parse(text), 'mcp_servers') ?? {});
    return servers.map(([name, value]) => ({
      name,
      value,
      file,
      path: ['mcp_servers', name],
      project: projectOfFile(file),
    }));
  } catch (error) {
    // The parser's message quotes the line, which may hold a credential.
    throw new Error(formatFault({ file, line: (error as { line?: number }).line, message: 'not TOML' }));
  }
}

export function entriesOf(source: SourceFile): Entry[] {
  const isToml = source.file.endsWith('.toml') || /^\s*\[mcp_servers[.\]]/m.test(source.text);
  const entries = isToml ? tomlEntries(source) : jsonEntries(source);
  if (entries.length > 0) return entries;
  throw new NoServers(
    `${source.file}: it has no server under "mcpServers", "servers", "mcp_servers", "context_servers" or "mcp"`,
  );
}
