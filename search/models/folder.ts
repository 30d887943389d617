// Runs a model from its files, in either of two formats. Both give the mean of their tokens' vectors.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { zstdDecompressSync } from 'node:zlib';
import { Tokenizer } from '@huggingface/tokenizers';
import { normalized } from './embedder.ts';

export interface Model {
  batchSize: number;
  embed(text: string): Float32Array | Promise<Float32Array>;
}

/** The build puts ONNX Runtime's WebAssembly beside the bundle. */
const ONNX_RUNTIME = join(import.meta.dirname, 'onnx-runtime.wasm.zst');
/** What sentence transformers are trained on. Their time grows with each token. */
const MAX_TOKENS = 128;

function meanOf(table: Float32Array, width: number, rows: Iterable<number>): Float32Array {
  const sum = new Float32Array(width);
  for (const row of rows) for (let at = 0; at < width; at++) (sum[at] as number) += table[row * width + at] as number;
  return normalized(sum);
}

/** Model2Vec: a table with one vector for each token, distilled from a sentence transformer. */
function staticModel(folder: string, tokenizer: Tokenizer): Model {
  const file = readFileSync(join(folder, 'model.safetensors'));
  const start = 8 + Number(file.readBigUInt64LE());
  const { embeddings, ...others } = JSON.parse(file.toString('utf8', 8, start)) as Record<
    string,
    { dtype: string; shape: [number, number] }
  >;
  if (embeddings?.dtype !== 'F32' || Object.keys(others).some((key) => key !== '__metadata__')) {
    throw new Error('its model.safetensors must hold only the tensor "embeddings", in F32');
  }
  const [rows, width] = embeddings.shape;
  const table = new Float32Array(file.buffer, file.byteOffset + start, rows * width);
  const unknown = tokenizer.token_to_id('[UNK]');
  const idsOf = (text: string): number[] =>
    tokenizer.encode(text, { add_special_tokens: false }).ids.filter((id) => id !== unknown);
  return { batchSize: 32, embed: (text) => meanOf(table, width, idsOf(text)) };
}

async function transformer(folder: string, tokenizer: Tokenizer): Promise<Model> {
  const file = ['model_quantized.onnx', 'model.onnx'].map((name) => join(folder, 'onnx', name)).find(existsSync);
  if (!file) throw new Error('it is no Model2Vec model, and has no onnx/model_quantized.onnx or onnx/model.onnx');
  const { env, InferenceSession, Tensor } = await import('onnxruntime-web/wasm');
  Object.assign(env.wasm, { numThreads: 1, wasmBinary: zstdDecompressSync(readFileSync(ONNX_RUNTIME)) });
  const session = await InferenceSession.create(readFileSync(file));
  async function embed(text: string): Promise<Float32Array> {
    const { ids } = tokenizer.encode(text);
    // The last token marks the end, and stays.
    ids.splice(MAX_TOKENS - 1, ids.length - MAX_TOKENS);
    const valuesOf = (input: string): number[] =>
      input === 'input_ids' ? ids : ids.map(() => Number(input === 'attention_mask'));
    const inputs = session.inputNames.map(
      (input) => [input, new Tensor('int64', valuesOf(input), [1, ids.length])] as const,
    );
    const states = Object.values(await session.run(Object.fromEntries(inputs)))[0]?.data as Float32Array;
    return meanOf(states, states.length / ids.length, ids.keys());
  }
  return { batchSize: 1, embed };
}

export async function loadModel(folder: string): Promise<Model> {
  const read = (name: string): { model_type?: string } =>
    JSON.parse(readFileSync(join(folder, name), 'utf8')) as object;
  const tokenizer = new Tokenizer(read('tokenizer.json'), read('tokenizer_config.json'));
  return read('config.json').model_type === 'model2vec'
    ? staticModel(folder, tokenizer)
    : transformer(folder, tokenizer);
}
