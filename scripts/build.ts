// One chunk for each command, so that a process loads only the part that it runs.
import { chmod, copyFile, mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { readdirSync } from 'node:fs';
import { constants, zstdCompressSync } from 'node:zlib';
import { build } from 'esbuild';
import { buildWeb } from './build-web.ts';

const staging = `dist/.next-${process.pid}`;
await mkdir('dist', { recursive: true });
await buildWeb();
await build({
  entryPoints: { cortex: 'cli/entry.js' },
  outdir: staging,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node26',
  minifyWhitespace: true,
  minifySyntax: true,
  chunkNames: '[name]-[hash]',
  // Its default build requires its parts in a way that no bundler can follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  logLevel: 'warning',
  // The bundled CommonJS libraries call `require` for Node's own modules.
  banner: {
    js: "import{createRequire as __require_from}from'node:module';const require=__require_from(import.meta.url);",
  },
});
await chmod(`${staging}/cortex.js`, 0o755);
for (const file of readdirSync('guardrails-sidecar/grpc').filter((name) => name.endsWith('.proto'))) {
  await copyFile(`guardrails-sidecar/grpc/${file}`, `${staging}/${file}`);
}
// Compressed, since it would otherwise be most of the package.
const runtime = await readFile(new URL(import.meta.resolve('onnxruntime-web/ort-wasm-simd-threaded.wasm')));
await writeFile(
  `${staging}/onnx-runtime.wasm.zst`,
  zstdCompressSync(runtime, { params: { [constants.ZSTD_c_compressionLevel]: 9 } }),
);

// Files are swapped in one by one, so that a command that starts during a build still finds a whole bundle.
const fresh = readdirSync(staging).sort((a, b) => Number(a === 'cortex.js') - Number(b === 'cortex.js'));
for (const file of fresh) await rename(`${staging}/${file}`, `dist/${file}`);
await rm(staging, { recursive: true });
for (const file of readdirSync('dist')) {
  if (file.endsWith('.js') && !fresh.includes(file)) await rm(`dist/${file}`, { force: true });
}
