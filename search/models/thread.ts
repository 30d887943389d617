// Runs a folder's model in a thread of its own, so that it never holds up a call.
import { on, once } from 'node:events';
import { parentPort, Worker, workerData, type MessagePort } from 'node:worker_threads';
import type { Embedder } from './embedder.ts';

export async function startModel(modelFolder: string): Promise<Embedder> {
  const worker = new Worker(new URL(import.meta.url), { workerData: { modelFolder } });
  const [batchSize] = (await once(worker, 'message')) as [number];
  /** The thread answers in the order in which it was asked. */
  const waiting: PromiseWithResolvers<Float32Array[]>[] = [];
  let failure: Error | undefined;
  worker.on('message', (vectors: Float32Array[]) => waiting.shift()?.resolve(vectors));
  worker.on('error', (error: Error) => (failure = error));
  worker.on('exit', () => {
    failure ??= new Error("the model's thread has ended");
    for (const { reject } of waiting.splice(0)) reject(failure);
  });
  return {
    batchSize,
    embed(texts) {
      if (failure) return Promise.reject(failure);
      const answer = Promise.withResolvers<Float32Array[]>();
      waiting.push(answer);
      worker.postMessage(texts);
      return answer.promise;
    },
    [Symbol.asyncDispose]: () => worker[Symbol.asyncDispose](),
  };
}

async function serve(port: MessagePort, folder: string): Promise<void> {
  const model = await (await import('./folder.ts')).loadModel(folder);
  port.postMessage(model.batchSize);
  for await (const [texts] of on(port, 'message') as AsyncIterable<[string[]]>) {
    const vectors: Float32Array[] = [];
    for (const text of texts) vectors.push(await model.embed(text));
    port.postMessage(vectors);
  }
}

// This file is also the thread's program. It has to be imported with `import()`, which keeps it a file of its own in the bundle.
const folder = (workerData as { modelFolder?: string } | null)?.modelFolder;
if (parentPort && folder) await serve(parentPort, folder);
