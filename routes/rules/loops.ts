// The loops of deny rules. No argument can make them run long.
import type { ASTNode } from '@marcbachmann/cel-js';

/** Time and not a count of turns, since one turn can search a whole list, as `in` does. */
const MAX_CALL_MS = 250;
/** A short loop never reads the clock, so no pause of the process can deny an ordinary call. */
const TURNS_PER_READING = 16;

/** What the library expands `all`, `exists`, `exists_one`, `map` and `filter` into. Its types leave this out. */
interface Expanded {
  meta: { alternate?: { op: string; args: { condition?: (soFar: unknown) => boolean } } };
}

export class Loops {
  readonly #now: () => number;
  #turns = 0;
  #deadline: number | undefined;
  #overdue = false;

  /** The clock stands still during matches, which have an allowance of their own. */
  constructor(now: () => number) {
    this.#now = now;
  }

  /** `all` and `exists` go on after an error in their body, but not after one in the condition asked before each turn. */
  limit(node: ASTNode): void {
    const loop = (node as ASTNode & Expanded).meta.alternate;
    if (loop?.op !== 'comprehension') return;
    const { condition = () => true } = loop.args;
    loop.args.condition = (soFar) => {
      this.#turn();
      return condition(soFar);
    };
  }

  beginCall(): void {
    this.#turns = 0;
    this.#deadline = undefined;
    this.#overdue = false;
  }

  #turn(): void {
    if (++this.#turns % TURNS_PER_READING === 0) {
      const now = this.#now();
      this.#overdue = now > (this.#deadline ??= now + MAX_CALL_MS);
    }
    if (this.#overdue) throw new Error(`its loops take over ${MAX_CALL_MS} ms on these arguments`);
  }
}
