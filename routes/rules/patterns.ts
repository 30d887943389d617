// The regular expressions of deny rules, run on RE2 and bounded, so that no argument can make them run long.
import type { ASTNode } from '@marcbachmann/cel-js';
import { RE2JS } from 're2js';

/** Text length times program size. RE2 is linear, but at its worst a step takes 15 ns, so this is about a second. */
const MAX_STEPS = 2 ** 26;
const MAX_CALL_MS = 1000;

function literal(name: string, [argument]: ASTNode[]): string {
  if (argument?.op === 'value' && typeof argument.args === 'string') return argument.args;
  throw new Error(`${name}() takes a quoted string, not a computed one`);
}

export class Patterns {
  readonly #compiled = new Map<string, RE2JS>();
  #spentMs = 0;

  /** The time that matches have taken in the current call. */
  get spentMs(): number {
    return this.#spentMs;
  }

  /**
   * Compiles the pattern of a `matches` call. `duration` takes only a quoted string too, because the library parses
   * that text on V8's backtracking engine.
   */
  prepare(node: ASTNode): void {
    if (node.op === 'call' && node.args[0] === 'duration') literal('duration', node.args[1]);
    if (node.op !== 'rcall' || node.args[0] !== 'matches') return;
    const pattern = literal('matches', node.args[2]);
    this.#compiled.set(pattern, RE2JS.compile(pattern));
  }

  beginCall(): void {
    this.#spentMs = 0;
  }

  matches(text: string, pattern: string): boolean {
    const compiled = this.#compiled.get(pattern);
    if (!compiled || text.length * compiled.programSize() > MAX_STEPS || this.#spentMs > MAX_CALL_MS) {
      throw new Error('there is too much text for its pattern');
    }
    const began = performance.now();
    const found = compiled.test(text);
    this.#spentMs += performance.now() - began;
    return found;
  }
}
