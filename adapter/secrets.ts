// The secrets that a server's process can read, and so may print.
import { readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { credentialsIn } from '../telemetry/mask.ts';

/** The operator repeats each Secret that the container reads under this prefix, since a variable does not show its source. */
const SECRET_PREFIX = 'CORTEX_SECRET_';
/** A larger file is a bundle of certificates or the like, and its pieces would take much memory. */
const MAX_FILE_BYTES = 16_384;

function isSmallFile(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats !== undefined && stats.isFile() && stats.size <= MAX_FILE_BYTES;
}

/** `paths` are files, or folders in which the kubelet has mounted a Secret. */
export function secretsOf(env: NodeJS.ProcessEnv, paths: string[]): string[] {
  const repeated = Object.entries(env).flatMap(([name, value = '']) => (name.startsWith(SECRET_PREFIX) ? [value] : []));
  const below = (path: string): string[] =>
    statSync(path).isDirectory()
      ? readdirSync(path, { recursive: true, encoding: 'utf8' }).map((one) => join(path, one))
      : [];
  const files = paths.flatMap((path) => [path, ...below(path)]).filter(isSmallFile);
  return [...repeated, ...credentialsIn(env), ...files.map((file) => readFileSync(file, 'utf8'))];
}
