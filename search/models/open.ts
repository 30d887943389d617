// Opens the model that the settings ask for. Nothing of it is loaded before a search needs it.
import { fetch, type Dispatcher } from 'undici';
import type { Logger } from '../../telemetry/log.ts';
import { DEFAULT_MODEL, ensureModel, type Get } from './download.ts';
import type { Embedder } from './embedder.ts';
import { endpointModel, type Endpoint } from './endpoint.ts';

export type ModelChoice = { folder: string } | Endpoint;

export interface ModelHost {
  /** Where the default model is kept. */
  models: string;
  agent: () => Dispatcher;
  log: Logger;
}

export async function openModel(choice: ModelChoice | undefined, { models, agent, log }: ModelHost): Promise<Embedder> {
  if (choice && 'url' in choice) return endpointModel(choice, agent);
  const get: Get = (url, signal) => fetch(url, { signal, dispatcher: agent() });
  const folder = choice?.folder ?? (await ensureModel(DEFAULT_MODEL, models, (progress) => log.info(progress), get));
  return (await import('./thread.ts')).startModel(folder);
}
