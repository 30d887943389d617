// Finds the quoted strings of a deny rule, and which tool names each would match.
import type { ASTNode } from '@marcbachmann/cel-js';
import { RE2JS } from 're2js';

export interface Mention {
  text: string;
  /** Whether the rule's use of the string would pick the tool with this name. */
  picks: (name: string) => boolean;
  /** Set when the string is compared with `tool` itself. `spares` is for `!=`, and for a test under `!`. */
  role?: 'denies' | 'spares';
}

/** A name is cut to this length, because the caller chooses the name and a pattern's time grows with its length. */
const MAX_NAME_LENGTH = 1024;

const equals = (text: string) => (name: string) => name === text;
const contains = (text: string) => (name: string) => name.includes(text);

const METHODS = new Map<string, (text: string) => Mention['picks']>([
  ['startsWith', (text) => (name) => name.startsWith(text)],
  ['endsWith', (text) => (name) => name.endsWith(text)],
  ['contains', contains],
  [
    'matches',
    (text) => {
      const pattern = RE2JS.compile(text);
      return (name) => pattern.test(name.slice(0, MAX_NAME_LENGTH));
    },
  ],
]);

export const isNode = (part: unknown): part is ASTNode => typeof part === 'object' && part !== null && 'op' in part;
const isTool = (node: ASTNode): boolean => node.op === 'id' && node.args === 'tool';

function stringsOf(node: ASTNode): string[] {
  if (node.op === 'list') return node.args.flatMap(stringsOf);
  return node.op === 'value' && typeof node.args === 'string' ? [node.args] : [];
}

/** The operands of a comparison or a string's method, and how that operation tests a name. */
function testAt(node: ASTNode): { operands: ASTNode[]; picker: typeof equals } | undefined {
  if (node.op === '==' || node.op === '!=' || node.op === 'in') return { operands: node.args, picker: equals };
  if (node.op !== 'rcall') return undefined;
  const picker = METHODS.get(node.args[0]);
  return picker && { operands: [node.args[1], ...node.args[2]], picker };
}

export function mentionsIn(part: unknown, negated = false): Mention[] {
  if (Array.isArray(part)) return part.flatMap((item) => mentionsIn(item, negated));
  if (!isNode(part)) return [];
  if (part.op === 'value') return stringsOf(part).map((text) => ({ text, picks: contains(text) }));
  const spares = negated !== (part.op === '!_' || part.op === '!=');
  const test = testAt(part);
  if (!test) return mentionsIn(part.args, spares);
  const role = test.operands.some(isTool) ? (spares ? 'spares' : 'denies') : undefined;
  return test.operands.flatMap((operand): Mention[] => {
    const texts = stringsOf(operand);
    return texts.length > 0
      ? texts.map((text) => ({ text, picks: test.picker(text), role }))
      : mentionsIn(operand, spares);
  });
}
