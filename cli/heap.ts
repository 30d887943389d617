// Tunes V8's garbage collector for a process that passes messages on, which cuts a large message's CPU to a third.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { onGarbage } from '../json/parts.ts';

const FLAGS = [
  // Buffers count as growth of the heap, so a heap this small would be fully collected every few large messages.
  '--heap-growing-percent=300',
  // Requests that outlast a busy start would teach V8 to allocate every later call's objects in the old space.
  '--no-allocation-site-pretenuring',
  '--expose-gc',
];

const MiB = 1024 * 1024;
/**
 * Buffers hardly fill the young space, so left alone they pile up until a full collection, and each new one needs fresh
 * pages. A young collection after every few large messages frees them while they are cheap to free and to reuse.
 */
const YOUNG_AFTER_BYTES = 8 * MiB;
/** A full collection is forced only past half of the memory limit, which V8 applies to its heap but not to Buffers. */
const FULL_AFTER_BYTES = 64 * MiB;

export function tuneHeap(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
  const collect = runInNewContext('gc') as NodeJS.GCFunction;
  const tight = (process.constrainedMemory() || Infinity) / 2;
  let [sinceYoung, sinceFull] = [0, 0];
  onGarbage((bytes) => {
    sinceYoung += bytes;
    if (sinceYoung < YOUNG_AFTER_BYTES) return;
    sinceFull += sinceYoung;
    sinceYoung = 0;
    const due = sinceFull >= FULL_AFTER_BYTES;
    if (due) sinceFull = 0;
    if (due && process.memoryUsage.rss() > tight) collect();
    else collect({ type: 'minor' });
  });
}
