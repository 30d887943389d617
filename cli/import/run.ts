// `cortex import`: prints the converted servers, and on standard error what the user has still to do.
import { yamlStream } from '../files/documents.ts';
import { formatFault } from '../files/fault.ts';
import { readSources } from '../files/sources.ts';
import { readSavedKeys, savedKeysFile, writeSavedKeys } from '../saved-keys.ts';
import { entriesOf } from './config.ts';
import { convert } from './convert.ts';
import type { Entry } from './entry.ts';
import { Keys } from './keys.ts';
import { withRulesBeside } from './switches.ts';

export interface ImportArguments {
  secret: string;
  saveSecrets?: boolean;
}

export async function entriesInFile(file: string): Promise<Entry[]> {
  const { sources, faults } = await readSources([file]);
  if (faults[0]) throw new Error(formatFault(faults[0]));
  const [source] = sources;
  if (source?.file !== file) throw new Error(`${file} is a folder; name the config file in it`);
  return entriesOf(source).map(withRulesBeside);
}

function keysToSet(keys: Keys, names: string[], saved: boolean): string[] {
  const lines = names.flatMap((name) => {
    const { isOptional, uses = [] } = keys.taken.get(name) ?? {};
    if (saved && keys.isKnown(name)) return [];
    return `  ${name} (${[...uses].join('; ')})${isOptional ? ', which may stay unset' : ''}`;
  });
  const way = saved ? '' : ' With --save-secrets, those that are known are kept for `cortex dev`.';
  const heading = `No credential is in the output.${way}\nSet these in the Secret ${keys.secret}, or export them for \`cortex dev\`:`;
  return lines.length > 0 ? [heading, ...lines] : [];
}

export async function runImport(file: string, { secret, saveSecrets = false }: ImportArguments): Promise<void> {
  const keys = new Keys(secret, readSavedKeys());
  const conversions = convert(await entriesInFile(file), keys);
  const names = [...new Set(conversions.flatMap((one) => one.keys))];
  // The keys come first, since a `cortex dev` may be reading the output.
  if (saveSecrets && names.some((name) => keys.isKnown(name))) {
    writeSavedKeys(keys.withSaved(names));
    console.error(`The credentials are saved in ${savedKeysFile()}, which only you can read.`);
  }
  process.stdout.write(yamlStream(conversions.flatMap(({ objects }) => objects)));
  for (const { notes, notInPod } of conversions)
    for (const note of [...notes, ...notInPod]) console.error(formatFault(note));
  for (const line of keysToSet(keys, names, saveSecrets)) console.error(line);
  if (conversions.some(({ objects }) => objects.length === 0)) process.exitCode = 1;
}
