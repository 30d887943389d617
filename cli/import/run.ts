// `cortex import`: prints the converted servers, and on standard error what the user has still to do.
import { yamlStream } from '../files/documents.ts';
import { formatFault } from '../files/fault.ts';
import { readSources } from '../files/sources.ts';
import { convert } from './convert.ts';

export async function runImport(file: string, { secret }: { secret: string }): Promise<void> {
  const { sources, faults } = await readSources([file]);
  if (faults[0]) throw new Error(formatFault(faults[0]));
  const [source] = sources;
  if (source?.file !== file) throw new Error(`${file} is a folder; name the config file in it`);
  const { servers, keys, notes, whole } = convert(source, secret);
  process.stdout.write(yamlStream(servers));
  for (const note of notes) console.error(formatFault(note));
  if (keys.uses.length > 0) {
    console.error(
      `No value of env or headers was copied. Set these in the Secret ${secret}, or export them for \`cortex dev\`:`,
    );
    for (const [key, uses] of keys.uses) console.error(`  ${key} (${uses.join('; ')})`);
  }
  if (!whole) process.exitCode = 1;
}
