// The models that tests and benchmarks use. Run as a program, this fetches them, since tests have no network.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_MODEL, ensureModel, type HubModel } from '../models/download.ts';

export const MODELS = join(import.meta.dirname, '../../.tools/models');

/** Sentence Transformers' all-MiniLM-L6-v2 in ONNX, under Apache-2.0. */
export const MINI_LM: HubModel = {
  repository: 'Xenova/all-MiniLM-L6-v2',
  commit: '751bff37182d3f1213fa05d7196b954e230abad9',
  files: {
    'config.json': '7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7',
    'tokenizer.json': 'da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0',
    'tokenizer_config.json': '9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3',
    'onnx/model_quantized.onnx': 'afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1',
  },
};

export const folderOf = ({ repository, commit }: HubModel): string => join(MODELS, repository, commit);

export const isFetched = (model: HubModel): boolean =>
  Object.keys(model.files).every((name) => existsSync(join(folderOf(model), name)));

for (const model of import.meta.main ? [DEFAULT_MODEL, MINI_LM] : []) {
  await ensureModel(model, MODELS, () => {}).catch((error: Error) =>
    console.error(`LEFT OUT: the tests that need ${model.repository}, because ${error.message}`),
  );
}
