import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Agent } from 'undici';
import { expect, test } from 'vitest';
import { endpointModel } from './endpoint.ts';

test('a refused text goes without a vector, but an endpoint that refuses every text has failed', async () => {
  let refused = /bad/;
  async function answer(request, response) {
    const { input } = await json(request);
    const data = input.map((_, index) => ({ index, embedding: [1, 0] }));
    response.writeHead(refused.test(input.join()) ? 400 : 200, { connection: 'close' }).end(JSON.stringify({ data }));
  }
  await using server = createServer((request, response) => void answer(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const model = endpointModel({ url: `http://127.0.0.1:${server.address().port}`, model: 'm' }, () => new Agent());
  expect((await model.embed(['good', 'bad'])).map(({ length }) => length)).toEqual([2, 0]);
  refused = /./;
  await expect(model.embed(['good', 'bad'])).rejects.toThrow('answered 400');
});
