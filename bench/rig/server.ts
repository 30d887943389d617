// The transports of the MCP server behind every subject: `node server.ts stdio`, or `node server.ts PORT`.
// Over HTTP the query chooses its manner: `events`, `sessions`, and those of answers.ts.
import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createInterface } from 'node:readline';
import type { Writable } from 'node:stream';
import { replyTo, type Message, type State } from './answers.ts';

type Parts = (string | Buffer)[];

const sessions = new Map<unknown, State & { stream?: ServerResponse }>();
const asEvent = (reply: Parts): Parts => ['event: message\ndata: ', ...reply, '\n\n'];

function write(stream: Writable, parts: Parts): void {
  stream.cork();
  for (const part of parts) stream.write(part);
  stream.uncork();
}

function openStream(response: ServerResponse): void {
  const id = randomUUID();
  sessions.set(id, { stream: response });
  response.writeHead(200, { 'content-type': 'text/event-stream' }).on('close', () => sessions.delete(id));
  response.write(`event: endpoint\ndata: /messages?session=${id}\n\n`);
}

function respond(response: ServerResponse, reply: Parts, asEvents: boolean): void {
  const parts = asEvents ? asEvent(reply) : reply;
  const length = parts.reduce((sum, part) => sum + Buffer.byteLength(part), 0);
  response.writeHead(200, {
    'content-type': asEvents ? 'text/event-stream' : 'application/json',
    'content-length': length,
  });
  write(response, parts);
  response.end();
}

function answer(
  message: Message,
  { headers }: IncomingMessage,
  response: ServerResponse,
  manner: URLSearchParams,
): void {
  const id = headers['mcp-session-id'] ?? manner.get('session');
  const session = id ? sessions.get(id) : {};
  if (!session) return void response.writeHead(404).end();
  if (message.method === 'initialize' && manner.has('sessions')) {
    const fresh = randomUUID();
    sessions.set(fresh, {});
    response.setHeader('mcp-session-id', fresh);
  }
  const reply = replyTo(message, manner, session);
  if (reply && session.stream) write(session.stream, asEvent(reply));
  if (session.stream || message.id === undefined) response.writeHead(202).end();
  else if (reply) respond(response, reply, manner.has('events'));
}

function serve(request: IncomingMessage, response: ServerResponse): void {
  const [path, query] = (request.url ?? '').split('?');
  if (request.method === 'GET' && path === '/sse') return openStream(response);
  if (request.method !== 'POST') return void response.writeHead(405).end();
  const chunks: Buffer[] = [];
  request.on('data', (chunk: Buffer) => chunks.push(chunk));
  request.on('end', () => {
    // It stands in for an OTLP collector too.
    if (path?.startsWith('/v1/')) response.end();
    else answer(JSON.parse(Buffer.concat(chunks).toString()) as Message, request, response, new URLSearchParams(query));
  });
}

if (process.argv[2] === 'stdio') {
  const [manner, state] = [new URLSearchParams(), {}];
  for await (const line of createInterface(process.stdin)) {
    const reply = replyTo(JSON.parse(line) as Message, manner, state);
    if (reply) write(process.stdout, [...reply, '\n']);
  }
} else
  createServer({ keepAliveTimeout: 120_000 }, serve).listen({
    port: Number(process.argv[2]),
    host: '127.0.0.1',
    backlog: 4096,
  });
