// `cortex init --undo`: takes back the last init, and keeps whatever has been changed since.
import { rmSync } from 'node:fs';
import type { Setting } from '../../workspace/client-config.ts';
import { ConfigFile } from '../clients/config-file.ts';
import { DEFAULT_SECRET } from '../options.ts';
import { readSavedKeys, writeSavedKeys } from '../saved-keys.ts';
import { digestOf, readJournal, writeJournal, type Edited, type Written } from './journal.ts';

function restore({ file, digest, backup, paths }: Edited): void {
  const [config, earlier] = [new ConfigFile(file), backup === undefined ? undefined : new ConfigFile(backup)];
  const text = earlier?.read();
  if (earlier && text === undefined) throw new Error(`the backup ${backup} is gone, so ${file} is left as it is`);
  // An agent writes to its config all the time, so most often only init's own changes can be taken back.
  if (digestOf(config.read()) !== digest) config.change(paths.map((path): Setting => [path, earlier?.valueAt(path)]));
  else if (text === undefined) rmSync(file);
  else config.write(text);
  console.log(`${file} has its own servers again.`);
}

/** Returns whether the file is gone. */
function remove({ file, digest }: Written): boolean {
  const text = new ConfigFile(file).read();
  const isEdited = text !== undefined && digestOf(text) !== digest;
  if (!isEdited) rmSync(file, { force: true });
  console.log(isEdited ? `${file} stays, since you have edited it.` : `${file} is removed.`);
  return !isEdited;
}

export function undoInit(): void {
  const runs = readJournal();
  const last = runs.pop();
  if (!last) throw new Error('there is no init to undo');
  last.configs.forEach(restore);
  // A resource that stays still needs its keys.
  if (last.resources.map(remove).every(Boolean) && last.keys.length > 0) {
    const saved = readSavedKeys();
    for (const key of last.keys) for (const some of [saved.values, saved.variables]) delete some[DEFAULT_SECRET]?.[key];
    writeSavedKeys(saved);
  }
  writeJournal(runs);
}
