// Polls the files for changes, because file system events would not follow a link or outlast a replaced folder.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { readSources, type Reading } from './sources.ts';

const PAUSE_MS = 150;
/** A large folder is read less often, so that reading takes about a twentieth of the time. */
const PAUSE_PER_READ = 20;
const MAX_PAUSE_MS = 2000;
/** A file that never stops changing holds up the others no longer than this. */
const CHANGING_MS = 1000;
/** How long a file may be empty or missing before its servers end. Many programs empty a file before writing it. */
const MISSING_MS = 2000;

const filesWithText = ({ sources }: Reading): Set<string> =>
  new Set(sources.filter(({ text }) => text !== '').map(({ file }) => file));

/** Says how long a change must have been waiting before it counts as saved. */
function patience(saved: Reading, previous: Reading, current: Reading): number {
  if (!filesWithText(saved).isSubsetOf(filesWithText(current))) return MISSING_MS;
  return isDeepStrictEqual(previous, current) ? 0 : CHANGING_MS;
}

/** Calls `changed` with each saved state of the files that follows `first`. */
export async function watchSources(paths: string[], first: Reading, changed: (saved: Reading) => void): Promise<never> {
  let [saved, previous, pause] = [first, first, PAUSE_MS];
  let since: number | undefined;
  for (;;) {
    await sleep(pause, undefined, { ref: false });
    const now = performance.now();
    const current = await readSources(paths);
    pause = Math.min(MAX_PAUSE_MS, Math.max(PAUSE_MS, (performance.now() - now) * PAUSE_PER_READ));
    since = isDeepStrictEqual(saved, current) ? undefined : (since ?? now);
    if (since !== undefined && now - since >= patience(saved, previous, current)) {
      [saved, since] = [current, undefined];
      changed(saved);
    }
    previous = current;
  }
}
