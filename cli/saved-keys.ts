// The private file in which `cortex init` and `import --save-secrets` keep the keys that they take out of configs.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { stateFolder } from './state-folder.ts';

/** By the name of the Secret, and then by the key. */
const bySecret = z.record(z.string(), z.record(z.string(), z.string())).default({});
const savedKeys = z.object({
  /** Values that a config spelt out. */
  values: bySecret,
  /** The values that variables had, for a gateway that is started without them. The variable itself comes first. */
  variables: bySecret,
});
export type SavedKeys = z.output<typeof savedKeys>;

export const savedKeysFile = (): string => join(stateFolder(), 'keys.json');

export const noSavedKeys = (): SavedKeys => ({ values: {}, variables: {} });

function parseSavedKeys(text: string): SavedKeys {
  try {
    return savedKeys.parse(JSON.parse(text));
  } catch {
    // The parser's message would quote the text.
    throw new Error(`${savedKeysFile()} is not valid: it must be JSON such as {"values": {"SECRET": {"KEY": "…"}}}`);
  }
}

export const readSavedKeys = (): SavedKeys =>
  existsSync(savedKeysFile()) ? parseSavedKeys(readFileSync(savedKeysFile(), 'utf8')) : noSavedKeys();

export function writeSavedKeys(keys: SavedKeys): void {
  const next = `${savedKeysFile()}.${process.pid}`;
  mkdirSync(stateFolder(), { recursive: true, mode: 0o700 });
  writeFileSync(next, `${JSON.stringify(keys, null, 2)}\n`, { mode: 0o600 });
  renameSync(next, savedKeysFile());
}

export const lookUp = ({ values, variables }: SavedKeys, secret: string, key: string): string | undefined =>
  values[secret]?.[key] ?? process.env[key] ?? variables[secret]?.[key];
