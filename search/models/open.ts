// Opens the model that the settings ask for. Nothing of it is loaded before a search needs it.
import { hash } from 'node:crypto';
import { glob, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fetch, type Dispatcher } from 'undici';
import { DEFAULT_MODEL, ensureModel, type Get } from './download.ts';
import type { Embedder } from './embedder.ts';
import { endpointModel, type Endpoint } from './endpoint.ts';

export type ModelChoice = { folder: string } | Endpoint;

export interface ModelHost {
  /** Where the default model is kept. */
  models: string;
  agent: () => Dispatcher;
  log: { info(message: string): void; warn(fields: object, message: string): void };
}

export async function openModel(choice: ModelChoice | undefined, { models, agent, log }: ModelHost): Promise<Embedder> {
  if (choice && 'url' in choice) return endpointModel(choice, agent);
  const get: Get = (url, signal) => fetch(url, { signal, dispatcher: agent() });
  const folder = choice?.folder ?? (await ensureModel(DEFAULT_MODEL, models, (progress) => log.info(progress), get));
  return (await import('./thread.ts')).startModel(folder);
}

/** Tells models apart, since a stored vector can be compared only with those of its own model. It opens no model. */
export async function modelDigest(choice: ModelChoice | undefined): Promise<string> {
  const digestOf = (...parts: string[]): string => hash('sha256', parts.join('\n')).slice(0, 16);
  if (!choice) return digestOf(DEFAULT_MODEL.repository, DEFAULT_MODEL.commit);
  if ('url' in choice) return digestOf(choice.url, choice.model);
  const files = await Array.fromAsync(
    glob(['tokenizer.json', 'model.safetensors', 'onnx/model{,_quantized}.onnx'], { cwd: choice.folder }),
  );
  if (files.length === 0) throw new Error(`${choice.folder} is not the folder of a model`);
  return digestOf(
    ...(await Array.fromAsync(files.sort(), async (file) => hash('sha256', await readFile(join(choice.folder, file))))),
  );
}
