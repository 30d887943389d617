// Calls memory's tools through the gateway, so that grants, guardrails and the audit apply.
import { setTimeout as sleep } from 'node:timers/promises';
import { fetch } from 'undici';
import type { Tool } from '../../memory/core/grants.ts';
import { ORIGIN_KEY } from '../../memory/core/origin.ts';
import { outboundAgent } from '../../net/outbound.ts';
import { FileFault } from './files.ts';

interface Answer<Result, Meta> {
  result?: {
    isError?: boolean;
    content: { text: string }[];
    structuredContent: Result;
    _meta?: { [ORIGIN_KEY]?: Meta };
  };
  error?: { message: string; data?: { retryAfterMs?: number } };
}

const dispatcher = outboundAgent({});

/** `origin` and the returned `meta` are what memory/core/origin.ts describes. */
export async function callMemory<Result, Meta>(
  url: string,
  name: Tool,
  input: object,
  origin?: object,
): Promise<{ result: Result; meta?: Meta }> {
  const [endpoint, token] = [new URL('/memory/sse', url), process.env.CORTEX_TOKEN];
  const params = { name, arguments: input, _meta: { [ORIGIN_KEY]: origin } };
  const response = await fetch(endpoint, {
    dispatcher,
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token.trim()}` }) },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
  }).catch(() => {
    throw new Error(`no gateway answers at ${endpoint.origin}; name it with --url`);
  });
  const { result, error } = (await response.json().catch(() => ({}))) as Answer<Result, Meta>;
  if (error?.data?.retryAfterMs !== undefined) {
    await sleep(error.data.retryAfterMs);
    return callMemory(url, name, input, origin);
  }
  if (response.status === 401) throw new Error("the gateway needs a workspace's token: set CORTEX_TOKEN");
  if (!result) throw new Error(error?.message ?? `${endpoint.href} answered with status ${response.status}`);
  if (result.isError) throw new FileFault(result.content[0]?.text);
  return { result: result.structuredContent, meta: result._meta?.[ORIGIN_KEY] };
}
