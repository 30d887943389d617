// Makes sure that a gateway runs on this machine, and starts one in the background if none does.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readFileSync, renameSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { backgroundLog } from '../dev/record.ts';
import type { Link } from '../link/link.ts';

const START_MS = 30_000;
/** A gateway that was there a moment ago is probably being restarted by its user, perhaps with other files. */
const RESTART_MS = 5000;
const MAX_LOG_BYTES = 8 * 1024 * 1024;

async function answersWithin(link: Link, ms: number, ended?: AbortSignal): Promise<boolean> {
  for (const until = Date.now() + ms; !(await link.answers()); await sleep(50)) {
    if (Date.now() >= until || ended?.aborted) return false;
  }
  return true;
}

/** Returns the file and its length so far. */
function openLog(): { descriptor: number; start: number } {
  mkdirSync(dirname(backgroundLog()), { recursive: true, mode: 0o700 });
  if ((statSync(backgroundLog(), { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES)
    renameSync(backgroundLog(), `${backgroundLog()}.old`);
  return { descriptor: openSync(backgroundLog(), 'a', 0o600), start: statSync(backgroundLog()).size };
}

async function start(link: Link): Promise<void> {
  const { descriptor, start: from } = openLog();
  // A desktop program's PATH often lacks the folder of npx.
  const PATH = [process.env.PATH, dirname(process.execPath)].filter(Boolean).join(delimiter);
  const child = spawn(
    process.execPath,
    [resolve(process.argv[1] ?? ''), 'dev', '--background', '--port', link.url.port],
    {
      cwd: homedir(),
      env: { ...process.env, PATH },
      detached: true,
      stdio: ['ignore', descriptor, descriptor],
    },
  );
  closeSync(descriptor);
  child.unref();
  const ended = new AbortController();
  once(child, 'exit')
    .finally(() => ended.abort())
    .catch(() => {});
  // When several windows start one at once, all but one of those end, since the port is taken.
  if ((await answersWithin(link, START_MS, ended.signal)) || (await link.answers())) return;
  const said = readFileSync(backgroundLog())
    .subarray(from)
    .toString()
    .trim()
    .replace(/^cortex: /, '');
  throw new Error(`the gateway did not start: ${said.slice(-2000) || `see ${backgroundLog()}`}`);
}

export class LocalGateway {
  readonly #link: Link;
  #seen = false;
  #ensuring: Promise<void> | undefined;

  constructor(link: Link) {
    this.#link = link;
  }

  ensure(): Promise<void> {
    return (this.#ensuring ??= this.#ensure().finally(() => (this.#ensuring = undefined)));
  }

  async #ensure(): Promise<void> {
    if (!(await answersWithin(this.#link, this.#seen ? RESTART_MS : 0))) await start(this.#link);
    this.#seen = true;
  }
}
