// Builds the web apps into dist/, unless what is there was made from the same files.
import { createHash } from 'node:crypto';
import { existsSync, globSync, readFileSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';

const APPS = [
  { root: 'memory/web', output: 'dist/memory-web', base: './' },
  // The console is served at /console as well as at /console/, so its links are absolute.
  { root: 'web/console', output: 'dist/console-web', base: '/console/' },
];

function stampOfInputs(): string {
  const sources = globSync(['memory/{core,web}/*.*', 'web/**/*.*', 'gateway/console/shapes.ts'], {
    exclude: ['**/*.test.ts'],
  }).sort();
  const hash = createHash('sha256');
  for (const file of [...sources, 'package-lock.json', import.meta.filename]) hash.update(readFileSync(file));
  return `.inputs-${hash.digest('hex').slice(0, 16)}`;
}

async function buildApp({ root, output, base }: (typeof APPS)[number], stamp: string): Promise<void> {
  if (existsSync(`${output}/${stamp}`)) return;
  // Under a test runner it is `test`, which would bundle React's development build.
  process.env.NODE_ENV = 'production';
  const { build } = await import('vite');
  const staging = `dist/.web-${process.pid}`;
  await build({
    configFile: false,
    root,
    base,
    logLevel: 'error',
    build: { outDir: resolve(staging, 'next'), emptyOutDir: true },
  });
  await writeFile(`${staging}/next/${stamp}`, '');
  await mkdir(output, { recursive: true });
  try {
    await rename(output, `${staging}/last`);
    await rename(`${staging}/next`, output);
  } catch (error) {
    // A build that runs at the same time has put its own in place, or is about to.
    if (!['ENOENT', 'ENOTEMPTY'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
  await rm(staging, { recursive: true });
}

export async function buildWeb(): Promise<void> {
  const stamp = stampOfInputs();
  for (const app of APPS) await buildApp(app, stamp);
}
