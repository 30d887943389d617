// Finds unquoted text that starts with `!`, `&` or `*`, and so loses its start or all of itself to YAML.
import { isAlias, isPair, isScalar, isSeq, visit, type Document, type Node, type Pair } from 'yaml';

type Path = PropertyKey[];

export interface Unquoted {
  offset: number;
  path: Path;
  /** The message never quotes the text, which may be a password. */
  message: string;
}

const KNOWN_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|binary|timestamp|merge|map|seq|set|omap|pairs)$/;
/** kubectl takes no other name for an anchor. */
const ANCHOR_NAME = /^[\w-]+$/;

const TAG = 'YAML reads the leading ! as an unknown tag, and drops it';
const ANCHOR = 'YAML reads the leading & as an anchor, and drops it';
const ALIAS = 'YAML reads the leading * as an alias, and there is no such anchor';

function pathTo(node: Node, ancestors: readonly (Document | Node | Pair)[]): Path {
  return ancestors.flatMap((ancestor, depth): Path => {
    if (isSeq(ancestor)) return [ancestor.items.indexOf(ancestors[depth + 1] ?? node)];
    return isPair(ancestor) && isScalar(ancestor.key) ? [String(ancestor.key.value)] : [];
  });
}

/** Finds the first such text. The parser only warns of an unknown tag, and says nothing of a lone `!`. */
export function firstUnquoted(document: Document): Unquoted | undefined {
  const aliased = new Set<string>();
  visit(document, { Alias: (_key, alias) => void aliased.add(alias.source) });
  const anchors = new Set<string>();

  function messageFor(node: Node): string | undefined {
    if (isAlias(node)) return anchors.has(node.source) ? undefined : ALIAS;
    if (node.tag !== undefined && !KNOWN_TAG.test(node.tag)) return TAG;
    if (node.anchor === undefined) return undefined;
    anchors.add(node.anchor);
    const likeText = !ANCHOR_NAME.test(node.anchor) || (isScalar(node) && node.type === 'PLAIN' && node.source === '');
    return likeText && !aliased.has(node.anchor) ? ANCHOR : undefined;
  }

  let found: Unquoted | undefined;
  visit(document, {
    Node(_key, node, ancestors) {
      const message = messageFor(node);
      if (message) found = { offset: node.range?.[0] ?? 0, path: pathTo(node, ancestors), message };
      return found && visit.BREAK;
    },
  });
  return found;
}
