// Changes a client's config file. Comments and other settings stay, and the earlier text is kept as a backup.
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { valueAt, withSettings, type Setting } from '../../workspace/client-config.ts';
import { stateFolder } from '../state-folder.ts';

const BOM = '\uFEFF';

export class ConfigFile {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  /** Undefined when there is no file. */
  read(): string | undefined {
    if (!fs.existsSync(this.path)) return undefined;
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(fs.readFileSync(this.path));
  }

  valueAt(path: string[]): unknown {
    return this.#parsing((text) => valueAt(text, this.path, path));
  }

  /** Returns the backup's path, unless there was no file or nothing to change. */
  change(settings: Setting[], { holdsSecret = false } = {}): string | undefined {
    const before = this.read();
    const after =
      (before?.startsWith(BOM) ? BOM : '') + this.#parsing((text) => withSettings(text, this.path, settings));
    if (after === before) return undefined;
    const backup = before === undefined ? undefined : this.#backUp(before);
    this.write(after);
    if (holdsSecret) fs.chmodSync(this.path, 0o600);
    return backup;
  }

  /** The client may read the file at any moment, so it is replaced whole. A link, as into a folder of dotfiles, stays one. */
  write(text: string): void {
    const existing = fs.statSync(this.path, { throwIfNoEntry: false });
    const target = existing ? fs.realpathSync(this.path) : this.path;
    fs.mkdirSync(dirname(target), { recursive: true });
    fs.writeFileSync(`${target}.${process.pid}`, text, { mode: existing?.mode ?? 0o600 });
    fs.renameSync(`${target}.${process.pid}`, target);
  }

  #parsing<T>(use: (text: string) => T): T {
    try {
      return use(this.read()?.replace(BOM, '') ?? '');
    } catch (error) {
      // A TOML parser goes on to quote the lines, which may hold a key.
      throw new Error(
        `${this.path} cannot be read, and is left as it is: ${(error as Error).message.split('\n', 1)[0]}`,
      );
    }
  }

  /** Backups hold the config's keys, so they are private. */
  #backUp(text: string): string {
    fs.mkdirSync(join(stateFolder(), 'backups'), { recursive: true, mode: 0o700 });
    const folder = fs.mkdtempSync(join(stateFolder(), 'backups', `${new Date().toISOString().slice(0, 10)}-`));
    fs.writeFileSync(join(folder, basename(this.path)), text, { mode: 0o600 });
    return join(folder, basename(this.path));
  }
}
