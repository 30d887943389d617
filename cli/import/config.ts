// The server entries in a client's config, wherever that client keeps them.
import { getNodeValue, parseTree, printParseErrorCode, type Node, type ParseError } from 'jsonc-parser';
import { adviceOnLine, formatFault } from '../files/fault.ts';
import type { SourceFile } from '../files/sources.ts';

export interface Entry {
  name: string;
  value: unknown;
  line: number;
}

type Property = [name: string, value: Node];

function propertiesOf(node: Node | undefined): Property[] {
  const pairs = node?.type === 'object' ? (node.children ?? []) : [];
  return pairs.flatMap(({ children: [key, value] = [] }) => (key && value ? [[String(key.value), value]] : []));
}

/** A key that is there twice is followed twice, so that neither of its values is lost. */
const below = (nodes: Node[], step: string): Node[] =>
  nodes.flatMap(propertiesOf).flatMap(([name, value]) => (step === '*' || name === step ? value : []));

const PLACES = [
  ['mcpServers'],
  // VS Code's mcp.json, and its settings.json in both spellings.
  ['servers'],
  ['mcp', 'servers'],
  ['mcp.servers'],
  // ~/.claude.json.
  ['projects', '*', 'mcpServers'],
];

const isServer = ([, value]: Property): boolean =>
  propertiesOf(value).some(([name]) => ['command', 'url', 'serverUrl'].includes(name));

export function entriesOf({ file, text }: SourceFile): Entry[] {
  const lineAt = (offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (first || !root) {
    // The text itself is not quoted, since it may be a credential.
    const cause = printParseErrorCode(first?.error ?? 4).replaceAll(/\B[A-Z]/g, ' $&');
    const [line, message] = [lineAt(first?.offset ?? 0), `not JSON: ${cause.toLowerCase()}`];
    throw new Error(formatFault({ file, line, message, suggestion: adviceOnLine(text, line) }));
  }
  const placed = PLACES.flatMap((place) => place.reduce(below, [root])).flatMap(propertiesOf);
  // A project's .mcp.json may hold the entries with nothing around them.
  const found = placed.length === 0 && propertiesOf(root).some(isServer) ? propertiesOf(root) : placed;
  if (found.length === 0) throw new Error(`${file}: it has no server under "mcpServers" or "servers"`);
  return found.map(([name, node]) => ({ name, value: getNodeValue(node) as unknown, line: lineAt(node.offset) }));
}
