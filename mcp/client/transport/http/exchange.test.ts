import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Agent } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { Quota } from '../../../protocol/quota.ts';
import { UpstreamFailure } from '../../failure.ts';
import { HttpExchange, type Response } from './exchange.ts';

const PIECE = Buffer.alloc(40 * 1024 * 1024, 'x');

test.each(['application/json', 'text/event-stream'])(
  "unfinished %s replies are dropped past their caller's limit, and others' are not",
  async (type) => {
    const unfinished: ServerResponse[] = [];
    const server = createServer((request, response) => {
      response.writeHead(200, { 'content-type': type }).write('data: ');
      response.write(PIECE);
      if (request.url === '/held') unfinished.push(response);
      else response.end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const endpoint = {
      dispatcher: new Agent(),
      origin,
      path: '/',
      headers: () => ({}),
      replies: new Quota('replies', 'This caller'),
    };
    const fetched = (quotaKey: string, path: string) =>
      new Promise<Response | UpstreamFailure>(
        (ended) => new HttpExchange(endpoint, { method: 'GET', path, headers: {}, quotaKey }, { ended }),
      );

    const held = [1, 2, 3, 4].map(() => fetched('greedy', '/held'));
    expect(await Promise.race(held)).toMatchObject({ reason: 'ReplyDropped', unexecuted: false });
    expect(await fetched('other', '/')).toMatchObject({ status: 200 });
    for (const response of unfinished) response.end();
    expect((await Promise.all(held)).filter((one) => one instanceof UpstreamFailure)).toHaveLength(1);
    expect(await fetched('greedy', '/')).toMatchObject({ status: 200 });
  },
);
