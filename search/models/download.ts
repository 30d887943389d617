// Fetches a model from Hugging Face, once. The image's build runs this file alone, so it imports nothing but Node's own.
import { hash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

export interface HubModel {
  repository: string;
  commit: string;
  /** The SHA-256 of each file. */
  files: Record<string, string>;
}

/** By Minish Lab, under the MIT licence. docs/tools.md says why it is the default. */
export const DEFAULT_MODEL: HubModel = {
  repository: 'minishlab/potion-base-8M',
  commit: 'bf8b056651a2c21b8d2565580b8569da283cab23',
  files: {
    'config.json': '2a6ac0e9aaa356a68a5688070db78fc3a464fefe85d2f06a1905ce3718687553',
    'tokenizer.json': 'e67e803f624fb4d67dea1c730d06e1067e1b14d830e2c2202569e3ef0f70bb50',
    'tokenizer_config.json': '6725995e3ab3039857ff5bd99178a7cdf42863abb04449e7bb31feb1f55fe567',
    'model.safetensors': 'f65d0f325faadc1e121c319e2faa41170d3fa07d8c89abd48ca5358d9a223de2',
  },
};

const [MEBIBYTE, MAX_FILE_MIB, PROGRESS_MIB] = [2 ** 20, 100, 8];
const DOWNLOAD_MS = 15 * 60_000;

/** Gives the body of a URL, after any redirects. */
export type Get = (
  url: string,
  signal: AbortSignal,
) => Promise<{ status: number; body: AsyncIterable<Uint8Array> | null }>;

async function download(url: string, get: Get, progress: (mebibytes: number) => void): Promise<Buffer> {
  const { status, body } = await get(url, AbortSignal.timeout(DOWNLOAD_MS));
  if (status !== 200 || !body) throw new Error(`${url} answered ${status}`);
  const chunks: Uint8Array[] = [];
  let [bytes, told] = [0, 0];
  for await (const chunk of body) {
    chunks.push(chunk);
    if ((bytes += chunk.length) > MAX_FILE_MIB * MEBIBYTE) throw new Error(`${url} is too large`);
    if (bytes >= (told + PROGRESS_MIB) * MEBIBYTE) progress((told += PROGRESS_MIB));
  }
  return Buffer.concat(chunks);
}

/** Resolves to the model's folder below `models`. A file gets its name only once it is whole and has its digest. */
export async function ensureModel(
  { repository, commit, files }: HubModel,
  models: string,
  tell: (progress: string) => void,
  get: Get = (url, signal) => fetch(url, { signal }),
): Promise<string> {
  const [folder, hub] = [join(models, repository, commit), process.env.HF_ENDPOINT || 'https://huggingface.co'];
  for (const [name, digest] of Object.entries(files)) {
    const [file, url] = [join(folder, name), `${hub}/${repository}/resolve/${commit}/${name}`];
    if (existsSync(file)) continue;
    await mkdir(dirname(file), { recursive: true });
    tell(`Fetching ${name} of the search model ${repository}`);
    const bytes = await download(url, get, (mebibytes) => tell(`Fetched ${mebibytes} MiB of ${name}`));
    if (hash('sha256', bytes) !== digest) throw new Error(`${url} does not have the pinned digest`);
    const partial = `${file}.${randomUUID()}`;
    await writeFile(partial, bytes);
    await rename(partial, file);
  }
  return folder;
}

if (import.meta.main) await ensureModel(DEFAULT_MODEL, process.argv[2] ?? '.', console.log);
