// A model behind an endpoint that speaks OpenAI's API for embeddings, as Ollama, vLLM and llama.cpp do too.
import { request, type Dispatcher } from 'undici';
import { textWithin } from '../../net/body.ts';
import { normalized, type Embedder } from './embedder.ts';

export interface Endpoint {
  /** The base, to which `/embeddings` is added. */
  url: string;
  model: string;
  key?: string;
}

const [ANSWER_MS, MAX_ANSWER_BYTES] = [60_000, 16 * 1024 * 1024];

/** Many models take no more than 512 tokens. */
const MAX_TEXT_LENGTH = 1000;
/** With these statuses one text goes without a vector, and the others keep theirs. */
const ABOUT_A_TEXT = [400, 413, 422];
/** An endpoint that refuses this too is at fault, and not the text. */
const PLAIN_TEXT = 'hello';

export function endpointModel({ url, model, key }: Endpoint, agent: () => Dispatcher): Embedder {
  async function embed(texts: string[]): Promise<Float32Array[]> {
    const input = texts.map((text) => text.slice(0, MAX_TEXT_LENGTH).toWellFormed());
    const { statusCode, body } = await request(`${url.replace(/\/$/, '')}/embeddings`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', authorization: key && `Bearer ${key}` },
      body: JSON.stringify({ model, input }),
      dispatcher: agent(),
      signal: AbortSignal.timeout(ANSWER_MS),
    });
    const text = await textWithin(body, MAX_ANSWER_BYTES);
    if (ABOUT_A_TEXT.includes(statusCode)) {
      if (texts[0] === PLAIN_TEXT && texts.length === 1) throw new Error(`${url} answered ${statusCode}`);
      if (texts.length > 1) return (await Array.fromAsync(texts, (one) => embed([one]))).flat();
      await embed([PLAIN_TEXT]);
      return [new Float32Array()];
    }
    // The endpoint's own words are left out, since they may quote the key.
    if (statusCode !== 200) throw new Error(`${url} answered ${statusCode}`);
    const { data = [] } = JSON.parse(text ?? '{}') as { data?: { index: number; embedding: number[] }[] };
    if (data.length !== input.length) throw new Error(`${url} gave ${data.length} vectors for ${input.length} texts`);
    return data.sort((a, b) => a.index - b.index).map(({ embedding }) => normalized(Float32Array.from(embedding)));
  }
  return { batchSize: 32, embed, async [Symbol.asyncDispose]() {} };
}
