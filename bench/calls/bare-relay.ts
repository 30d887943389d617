// The least that a stdio bridge on Fastify can do, which shows how much of the adapter's cost is not its own.
// It has no token, no sessions, no limits, no validation and no metrics.
import { spawn } from 'node:child_process';
import type { ServerResponse } from 'node:http';
import { createInterface } from 'node:readline';
import Fastify from 'fastify';
import { STDIO_SERVER } from '../rig/processes.ts';

type Message = { id?: number };

const { stdin, stdout } = spawn(process.execPath, STDIO_SERVER.slice(1));
const waiting: Record<string, { id: number; response: ServerResponse }> = {};
let lastId = 0;

createInterface(stdout).on('line', (line) => {
  const reply = JSON.parse(line) as Required<Message>;
  const { id, response } = waiting[reply.id] as (typeof waiting)[string];
  delete waiting[reply.id];
  response.setHeader('content-type', 'application/json').end(JSON.stringify({ ...reply, id }));
});

const app = Fastify().post<{ Body: Message }>('/mcp', ({ body }, reply) => {
  if (body.id === undefined) return void reply.code(202).send();
  waiting[++lastId] = { id: body.id, response: reply.hijack().raw };
  if (!stdin.writableCorked) {
    stdin.cork();
    setImmediate(() => stdin.uncork());
  }
  stdin.write(`${JSON.stringify({ ...body, id: lastId })}\n`);
});
await app.listen({ host: '127.0.0.1', port: Number(process.argv[2]) });
