// Copies Node with its own loader and libraries, so that the adapter runs in an image with another libc, or none:
//   DIR/ld.so --library-path DIR/lib DIR/node DIR/app/cortex.js adapter -- COMMAND
import { cp, writeFile } from 'node:fs/promises';
import { basename, isAbsolute, join } from 'node:path';

const copy = (from: string, to: string): Promise<void> => cp(from, to, { dereference: true, recursive: true });

async function copyWithLibraries(programs: Record<string, string>, directory: string): Promise<void> {
  const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };
  const libraries = sharedObjects.filter((path) => isAbsolute(path));
  const loader = libraries.find((path) => /^ld-(linux|musl)/.test(basename(path)));
  if (!loader) throw new Error('this Node has no dynamic loader to copy; inject works only in a Linux image');

  await Promise.all([
    ...Object.entries({ ...programs, 'ld.so': loader }).map(([name, path]) => copy(path, join(directory, name))),
    ...libraries.map((path) => copy(path, join(directory, 'lib', basename(path)))),
  ]);
}

export async function inject(bundle: string, directory: string): Promise<void> {
  await copy(bundle, join(directory, 'app'));
  await writeFile(join(directory, 'app/package.json'), '{"type":"module"}\n');
  await copyWithLibraries({ node: process.execPath }, directory);
}

/** What an HTTP server's preStop hook runs. Both programs need only the C library, which Node has loaded too. */
export const injectShell = (directory: string): Promise<void> =>
  copyWithLibraries({ sh: '/bin/sh', sleep: '/bin/sleep' }, directory);
