// A home folder for each owner's process of one stdio server, so that what it saves there stays that owner's.
//
// A process is started before it is known who will claim it, and its home cannot move while it runs. So each home has a
// random name, and a link beside it says whose it is.
import { hash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Program } from './process-group.ts';

export interface HomesOptions {
  /** The user's own home. */
  realHome: string;
  /** Holds the homes. With none, every process has the real home, and only a temporary folder of its own. */
  folder?: string;
  /** More paths below the real home that every home links to, such as mounted volumes. */
  links?: string[];
  /** Whether processes start in their home, as they would have started in the real one. */
  isWorkingFolder?: boolean;
  /** Whether the usual caller is the user, who names no owner. The warm process then has the real home. */
  servesUser?: boolean;
}

/** Shared, so that nothing is downloaded twice. What npx installs is not, because some servers save data beside their code. */
const DOWNLOADS = ['.npm/_cacache', '.cache/uv', '.local/share/uv'];
/** What a command may need to find its program and its registry. Each is linked if the user has it. */
const TOOLCHAINS = [
  ['.npmrc', '.config/uv', '.config/pip', '.local/lib', 'Library/Python', '.docker'],
  ['.asdf', '.tool-versions', '.volta', '.config/mise', '.local/share/mise'],
  ['.cache/ms-playwright', 'Library/Caches/ms-playwright', '.cache/puppeteer'],
].flat();
/** The link to the home that no owner has yet. No owner's link starts with an underscore. */
const SPARE = '_spare';

/** The name may come from a header, so it is used as it is only where it cannot lead anywhere else. */
const stemOf = (owner: string): string => `${/^[a-z][a-z0-9-]{0,62}$/.test(owner) ? owner : hash('sha256', owner)}@`;

export class Homes {
  readonly #options: HomesOptions;

  constructor(options: HomesOptions) {
    this.#options = options;
  }

  /** The home for a process that no owner has claimed. */
  spare(): string {
    const { folder, realHome, servesUser } = this.#options;
    return folder === undefined || servesUser ? realHome : this.#spareIn(folder);
  }

  /** The owner's home. One that has none yet gets the spare. */
  of(owner: string, uid = ''): string {
    const { folder, realHome } = this.#options;
    if (folder === undefined || owner === '') return realHome;
    const link = join(folder, stemOf(owner) + (uid && hash('sha256', uid).slice(0, 16)));
    if (!existsSync(link)) {
      this.#spareIn(folder);
      renameSync(join(folder, SPARE), link);
    }
    return join(folder, readlinkSync(link));
  }

  /**
   * Takes its home from an owner that was deleted. One with a uid can never return, so its home is erased once
   * `ended` resolves. One without may only have been taken out of a file for a while, so its home is set aside.
   */
  release(owner: string, ended: Promise<unknown>): void {
    const { folder = '' } = this.#options;
    const stem = stemOf(owner);
    for (const name of existsSync(folder) ? readdirSync(folder).filter((one) => one.startsWith(stem)) : []) {
      const link = join(folder, name);
      const home = join(folder, readlinkSync(link));
      if (name === stem) renameSync(link, join(folder, `_removed-${stem}${Date.now()}`));
      else {
        rmSync(link);
        void ended.then(() => erase(home));
      }
    }
  }

  /** The program as it runs in this home, with a new temporary folder that `leave` removes. */
  enter(program: Program, home: string): { program: Program; leave: () => Promise<void> } {
    const temporary = mkdtempSync(join(program.env.TMPDIR || '/tmp', 'cortex-'));
    const cwd = this.#options.isWorkingFolder ? home : program.cwd;
    const env = { ...program.env, HOME: home, TMPDIR: temporary };
    return { program: { ...program, env, cwd }, leave: () => erase(temporary) };
  }

  #spareIn(folder: string): string {
    const link = join(folder, SPARE);
    if (!existsSync(link)) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const home = mkdtempSync(`${folder}/`);
      this.#link(home);
      rmSync(link, { force: true });
      symlinkSync(basename(home), link);
    }
    return join(folder, readlinkSync(link));
  }

  #link(home: string): void {
    const { realHome, links = [] } = this.#options;
    // A folder comes before what is in it, which its link then brings along.
    for (const path of [...links, ...DOWNLOADS, ...TOOLCHAINS].sort()) {
      const [source, place] = [join(realHome, path), join(home, path)];
      if (DOWNLOADS.includes(path)) tryToMake(source);
      if (!existsSync(source) || existsSync(place)) continue;
      mkdirSync(dirname(place), { recursive: true });
      symlinkSync(source, place);
    }
  }
}

/** A file that cannot be removed takes only space. */
const erase = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true }).catch(() => {});

function tryToMake(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
  } catch {
    // Where the real home cannot be written, each home has a cache of its own.
  }
}
