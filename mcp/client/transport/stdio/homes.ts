// Gives each owner's process of a stdio server its own home folder, so that no other owner reads what it saves.
// A process starts before its owner is known, so each home has a random name, and a link beside it names the owner.
import { hash } from 'node:crypto';
import fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { groupOf, memberOf } from '../../../protocol/owner.ts';
import type { Program } from './process-group.ts';

export interface HomesOptions {
  /** The user's own home. */
  realHome: string;
  /** The folder that holds the homes. Without it, every process has the real home and only its own temporary folder. */
  folder?: string;
  /** More paths below the real home that every home links to, such as mounted volumes. */
  links?: string[];
  /** Set when the program would have started in the real home. Each process then starts in its own home. */
  isWorkingFolder?: boolean;
  /** Set when the usual caller is the user, who names no owner. The warm process then has the real home. */
  servesUser?: boolean;
}

/** Caches that all homes share. The installs of npx are left out, because some servers save data beside their code. */
const DOWNLOADS = ['.npm/_cacache', '.cache/uv', '.local/share/uv'];
/** Settings that a command needs to find its program and its registry. Each path is linked if the user has it. */
const TOOLCHAINS = [
  ['.npmrc', '.config/uv', '.config/pip', '.local/lib', 'Library/Python', '.docker', '.cache/puppeteer'],
  ['.asdf', '.tool-versions', '.volta', '.config/mise', '.local/share/mise'],
].flat();
/** Playwright keeps profiles beside its browsers, so only the browsers, such as `chromium-1200`, are linked. */
const BROWSERS = '{.cache,Library/Caches}/ms-playwright/+([^-])-+([0-9])';
/** These variables would lead every owner to the same folders. Unset, they default to folders in the owner's home. */
const XDG_HOMES = /^XDG_[A-Z]+_HOME$/;
/** The link to the home that no owner has yet. No owner's link starts with an underscore. */
const SPARE = '_spare';

/** An owner's name may come from a header, so a name that is not safe as a file name is hashed. */
const stemOf = (group: string): string => `${/^[a-z][a-z0-9-]{0,62}$/.test(group) ? group : hash('sha256', group)}@`;

function linkName(owner: string, uid: string): string {
  const [member, short] = [memberOf(owner), (text: string): string => hash('sha256', text).slice(0, 16)];
  return stemOf(groupOf(owner)) + (uid && short(uid)) + (member ? `~${short(member)}` : '');
}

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

  /** Returns the owner's home. An owner that has no home yet is given the spare. */
  of(owner: string, uid = ''): string {
    const { folder, realHome } = this.#options;
    if (folder === undefined || owner === '') return realHome;
    const link = join(folder, linkName(owner, uid));
    if (!fs.existsSync(link)) {
      this.#spareIn(folder);
      fs.renameSync(join(folder, SPARE), link);
    }
    return join(folder, fs.readlinkSync(link));
  }

  /**
   * Unlinks the homes of a deleted owner and its members. An owner with a uid can never return, so its home is erased once `ended`
   * resolves. An owner without a uid may only have been taken out of a file for a while, so its home is set aside.
   */
  release(owner: string, ended: Promise<unknown>): void {
    const { folder = '' } = this.#options;
    const stem = stemOf(owner);
    for (const name of fs.existsSync(folder) ? fs.readdirSync(folder).filter((one) => one.startsWith(stem)) : []) {
      const link = join(folder, name);
      const home = join(folder, fs.readlinkSync(link));
      if (name.split('~')[0] === stem) fs.renameSync(link, join(folder, `_removed-${name}${Date.now()}`));
      else {
        fs.rmSync(link);
        void ended.then(() => erase(home));
      }
    }
  }

  /** Returns the program as it runs in this home, with a new temporary folder inside the program's own TMPDIR. */
  enter(program: Program, home: string): Program {
    const { realHome, isWorkingFolder } = this.#options;
    const parent = resolve(program.cwd ?? '', program.env.TMPDIR || '/tmp');
    fs.mkdirSync(parent, { recursive: true });
    const TMPDIR = fs.mkdtempSync(join(parent, 'cortex-'));
    if (home !== realHome) this.#link(home);
    const inherited = Object.entries(program.env).filter(([name]) => home === realHome || !XDG_HOMES.test(name));
    const env = { ...Object.fromEntries(inherited), HOME: home, TMPDIR };
    return { ...program, env, cwd: isWorkingFolder ? home : program.cwd, cleanUp: () => erase(TMPDIR) };
  }

  #spareIn(folder: string): string {
    const link = join(folder, SPARE);
    if (!fs.existsSync(link)) {
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
      const home = fs.mkdtempSync(`${folder}/`);
      fs.rmSync(link, { force: true });
      fs.symlinkSync(basename(home), link);
    }
    return join(folder, fs.readlinkSync(link));
  }

  #link(home: string): void {
    const { realHome, links = [] } = this.#options;
    // Sorting links a folder before the paths inside it, which then exist already.
    for (const path of [...links, ...DOWNLOADS, ...TOOLCHAINS, ...fs.globSync(BROWSERS, { cwd: realHome })].sort()) {
      const [source, place] = [join(realHome, path), join(home, path)];
      try {
        if (DOWNLOADS.includes(path)) fs.mkdirSync(source, { recursive: true });
        if (!fs.existsSync(source) || fs.existsSync(place)) continue;
        fs.mkdirSync(dirname(place), { recursive: true });
        fs.symlinkSync(source, place);
      } catch {
        // Where the real home cannot be written, each home has a cache of its own.
      }
    }
  }
}

/** Ignores errors, because a file that cannot be removed only takes space. */
const erase = (folder: string): Promise<void> =>
  fs.promises.rm(folder, { recursive: true, force: true }).catch(() => {});
