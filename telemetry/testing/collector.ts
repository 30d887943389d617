// An OTLP/HTTP receiver that keeps what it is sent, until the test ends.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export async function collector({ hangs = false } = {}) {
  const [paths, bodies] = [[], []];
  const server = createServer((request, response) => {
    if (hangs) return;
    void text(request).then((body) => {
      paths.push(`${request.url} ${request.headers['content-type']}`);
      bodies.push(body);
      response.end();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' };
  return { server, paths, bodies, url, env };
}
