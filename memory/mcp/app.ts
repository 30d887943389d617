// mcp-memory: a stateless MCP server of both eras, in front of memory-api.
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer, type McpRequestContext } from '@modelcontextprotocol/server';
import type { FastifyInstance } from 'fastify';
import { holderIn, PERSON_HEADER, refuseOtherSites, showsCredential, unauthorized } from '../core/access.ts';
import { WORKSPACE_HEADER } from '../core/access.ts';
import { ApiError } from '../core/api-error.ts';
import { callApi } from '../core/client.ts';
import { keyOf } from '../core/holder.ts';
import { createService, type Log } from '../core/service.ts';
import { registerTools } from './tools.ts';

export interface McpOptions {
  apiUrl: string;
  credential?: string;
  version: string;
  log: Log;
}

const [API_DEADLINE_MS, PROBE_MS] = [60_000, 4000];

const instructions =
  'Memory that outlives this session. Call search_knowledge before a task, and remember when something is decided.';

export function createMcp({ apiUrl, credential, version, log }: McpOptions): FastifyInstance {
  function serverFor({ requestInfo }: McpRequestContext): McpServer {
    const capabilities = { tools: { listChanged: false } };
    const server = new McpServer({ name: 'cortex-memory', version }, { instructions, capabilities });
    registerTools(server, (path, call) => {
      // The workspace is read only when a tool is called, because the gateway lists the tools as no workspace.
      const [workspace, person] = [WORKSPACE_HEADER, PERSON_HEADER].map(
        (name) => requestInfo?.headers.get(name) ?? undefined,
      );
      // An older memory-api would ignore a header for the person, and store their entry as the workspace's.
      const holder = keyOf(holderIn({ workspace, person }));
      const headers = { [WORKSPACE_HEADER]: holder, ...(credential && { authorization: `Bearer ${credential}` }) };
      return callApi(apiUrl, path, { ...call, headers, signal: AbortSignal.timeout(API_DEADLINE_MS) });
    });
    return server;
  }

  const handler = createMcpHandler(serverFor);
  const serve = toNodeHandler(handler, { onerror: (err) => log.error({ err }, 'a request failed') });
  const app = createService(log);
  app.addHook('preClose', () => handler.close());
  app.get('/readyz', async () => {
    const answer = await fetch(new URL('readyz', apiUrl), { signal: AbortSignal.timeout(PROBE_MS) }).catch(() => {});
    if (!answer?.ok) throw new ApiError(503, 'memory-api is not ready');
    return answer.text();
  });
  app.all('/mcp', {
    async onRequest({ headers }) {
      if (credential === undefined) refuseOtherSites(headers);
      else if (!showsCredential(headers, credential)) throw unauthorized();
    },
    handler: (request, reply) => serve(request.raw, reply.hijack().raw, request.body),
  });
  return app;
}
