import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, type AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { LIMITS } from '../../protocol/limits.ts';
import { Quota } from '../../protocol/quota.ts';
import { meterUpload } from './uploads.ts';

test('an upload that goes on after an early answer holds nothing afterwards', async () => {
  const [quota, read] = [new Quota('bytes', 'This caller'), Promise.withResolvers()];
  const server = createServer((request, response) => {
    meterUpload(request, response, quota, 'w').body.resume().on('end', read.resolve);
    response.writeHead(415).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const socket = connect((server.address() as AddressInfo).port, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());

  socket.write('POST / HTTP/1.1\r\nhost: localhost\r\ntransfer-encoding: chunked\r\n\r\n');
  await once(socket, 'data');
  socket.write(`80000\r\n${' '.repeat(0x8_00_00)}\r\n0\r\n\r\n`);
  await read.promise;
  expect(quota.excess('w', LIMITS.bytes.each)).toBeUndefined();
});
