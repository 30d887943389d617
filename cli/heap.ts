import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const FLAGS = [
  // Buffers count as growth of the heap, and one this small would be collected in full for every few large messages.
  '--heap-growing-percent=300',
  // Little survives a young collection, so waking other threads costs more than their help saves.
  '--no-parallel-scavenge',
  '--no-concurrent-array-buffer-sweeping',
  '--expose-gc',
];

/** For a process that passes messages on. It cuts the CPU of a large one to a third; see also json/parts.ts. */
export function tuneHeap(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
  globalThis.gc = runInNewContext('gc') as NodeJS.GCFunction;
}
