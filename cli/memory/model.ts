// The embedding model that memory's options name.
import type { EngineOptions } from '../../memory/api/search/engine.ts';
import { outboundAgent } from '../../net/outbound.ts';
import { modelDigest, openModel, type ModelChoice, type ModelHost } from '../../search/models/open.ts';
import { modelsFolder } from '../state-folder.ts';

export interface ModelArguments {
  modelFolder?: string;
  modelUrl?: string;
  model?: string;
}

function choiceIn({ modelFolder: folder, modelUrl: url, model }: ModelArguments): ModelChoice | undefined {
  if (url && model) return { url, model, key: process.env.CORTEX_MODEL_KEY?.trim() };
  if (url || model) throw new Error('--model-url and --model need each other');
  return folder ? { folder } : undefined;
}

export async function modelFor(options: ModelArguments, log: ModelHost['log']): Promise<EngineOptions['model']> {
  const [choice, agent] = [choiceIn(options), outboundAgent({})];
  const host = { models: modelsFolder(), agent: () => agent, log };
  return { digest: await modelDigest(choice), open: () => openModel(choice, host) };
}
