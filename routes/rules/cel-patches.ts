// All that reaches into the insides of the CEL library. Check each patch when the library is upgraded.
import type { ASTNode } from '@marcbachmann/cel-js';

/** The library's own methods cannot be replaced, so ours are registered under these names, and calls are renamed. */
export const REPLACEMENTS = { matches: 'matchesRe2', split: 'splitBounded' };

export function redirectMethod(node: ASTNode): void {
  if (node.op !== 'rcall') return;
  const [method] = node.args;
  if (method === 'matches' || method === 'split') node.args[0] = REPLACEMENTS[method];
}

/** Puts the names that the rule was written with back into one of the library's messages. */
export const withOriginalNames = (message: string): string =>
  message.replaceAll(REPLACEMENTS.matches, 'matches').replaceAll(REPLACEMENTS.split, 'split');

/** What the library expands `all`, `exists`, `exists_one`, `map` and `filter` into. Its types leave this out. */
interface Expanded {
  meta: { alternate?: { op: string; args: { condition?: (soFar: unknown) => boolean } } };
}

/** `hook` runs in the loop's condition, because `all` and `exists` carry on after an error in the loop's body. */
export function beforeEachIteration(node: ASTNode, hook: () => void): void {
  const loop = (node as ASTNode & Expanded).meta.alternate;
  if (loop?.op !== 'comprehension') return;
  const { condition = () => true } = loop.args;
  loop.args.condition = (soFar) => {
    hook();
    return condition(soFar);
  };
}

/** The library recognises a map by its constructor, and would refuse an instance of a subclass. */
export function passAsMap(subclass: { prototype: Map<string, unknown> }): void {
  subclass.prototype.constructor = Map;
}
