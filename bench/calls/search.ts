// Tool search on MetaTool's queries beside plain BM25, and its speed at 20,000 tools. docs/tools.md names the data.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import { MODELS } from '../../search/testing/models.ts';
import { plainBm25 } from '../rig/bm25.ts';
import { connect, type Client } from '../rig/client.ts';
import { bearer, route, shipped, startGateway, workspace, type RunningGateway } from '../rig/cortex.ts';
import { printTable, quantile, whole } from '../rig/figures.ts';
import { longestPause, WATCH_PAUSES } from '../rig/pauses.ts';
import { nextPort, startServer, until } from '../rig/processes.ts';
import { residentMebibytes } from '../rig/usage.ts';

type Query = Record<'Query' | 'Tool', string>;
type Tool = { name: string; description: string };

const [SERVERS, TIMED_QUERIES, MAX_QUERY_LENGTH] = [101, 500, 500];

async function serveTools(tools: Tool[]): Promise<string> {
  const result = { supportedVersions: ['2026-07-28'], capabilities: { tools: {} }, tools };
  const server = createServer((request, response) => {
    const answer = (message: unknown): unknown =>
      response
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify({ jsonrpc: '2.0', id: (message as { id: number }).id, result }));
    json(request).then(answer, () => response.writeHead(405).end());
  });
  const port = nextPort();
  await once(server.listen(Number(port), '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${port}/mcp`;
}

async function start(
  url: string,
  names: string[],
  models: string,
): Promise<{ gateway: RunningGateway; client: Client }> {
  const gateway = await startGateway({
    servers: [
      route('bench', { url: `${(await startServer()).origin}/mcp` }),
      ...names.map((name) => route(name, { url })),
    ],
    workspaces: [workspace(), workspace('searching', { toolSearch: true, grants: [{ name: 'm*' }] })],
    env: {
      CORTEX_MODELS: models,
      NODE_OPTIONS: `${shipped('gateway').env.NODE_OPTIONS} ${WATCH_PAUSES}`,
    },
  });
  return { gateway, client: await connect(`${gateway.origin}/mcp`, 'modern', bearer('searching')) };
}

async function search(client: Client, query: string): Promise<{ tools: { name: string }[]; note?: string }> {
  const params = { name: 'cortex_search_tools', arguments: { query: query.slice(0, MAX_QUERY_LENGTH) } };
  return (await client.request('tools/call', params)).structuredContent ?? { tools: [] };
}

const isIndexed = (client: Client): Promise<boolean> =>
  until('the index', async () => !(await search(client, 'a')).note);

async function accuracy(name: string, queries: Query[], find: (query: string) => Promise<string[]>): Promise<string[]> {
  let [first, amongFive] = [0, 0];
  for (const { Query, Tool } of queries) {
    const place = (await find(Query)).indexOf(Tool);
    first += Number(place === 0);
    amongFive += Number(place >= 0);
  }
  return [name, ...[first, amongFive].map((count) => `${((100 * count) / queries.length).toFixed(1)}%`)];
}

async function compareAccuracy(url: string, tools: Tool[], queries: Query[]): Promise<void> {
  const bm25 = plainBm25(tools.map(({ name, description }) => `${name} ${description}`));
  const plain = async (query: string): Promise<string[]> => bm25(query, 5).map((at) => tools[at]?.name ?? '');
  const through =
    ({ client }: { client: Client }) =>
    async (query: string) =>
      (await search(client, query)).tools.map(({ name }) => name.slice('m_'.length));
  const [withModel, without] = [await start(url, ['m'], MODELS), await start(url, ['m'], '/run/no-models')];
  await isIndexed(withModel.client);
  printTable(
    [`${whole(queries.length)} queries`, 'first', 'among five'],
    [
      await accuracy('Plain BM25', queries, plain),
      await accuracy('Cortex, with no model', queries, through(without)),
      await accuracy('Cortex', queries, through(withModel)),
    ],
  );
}

/** Does the work again and again, and gives the milliseconds that each time took. */
async function timed(work: (turn: number) => Promise<unknown>, goOn: (turn: number) => boolean): Promise<number[]> {
  const times: number[] = [];
  while (goOn(times.length)) {
    const began = performance.now();
    await work(times.length);
    times.push(performance.now() - began);
  }
  return times;
}

async function timeAtScale(url: string, queries: Query[]): Promise<void> {
  const { gateway, client } = await start(
    url,
    Array.from({ length: SERVERS }, (_, at) => `m${at}`),
    MODELS,
  );
  const other = await connect(`${gateway.origin}/mcp`, 'modern', bearer());
  const call = (): Promise<unknown> => other.request('tools/call', { name: 'bench_echo', arguments: { text: 'a' } });
  await timed(call, (turn) => turn < 3000);
  await longestPause(gateway.processes[0]);
  const quiet = await timed(call, (turn) => turn < 3000);
  const pauseBefore = await longestPause(gateway.processes[0]);
  const [began, before] = [performance.now(), residentMebibytes(gateway.processes)];
  let took = 0;
  const indexed = isIndexed(client).finally(() => (took = performance.now() - began));
  const [meanwhile] = await Promise.all([timed(call, () => took === 0), indexed]);
  const pause = await longestPause(gateway.processes[0]);
  const searches = await timed(
    (turn) => search(client, queries[(turn * 19) % queries.length]?.Query ?? ''),
    (turn) => turn < TIMED_QUERIES,
  );
  const row = (name: string, times: number[]): string[] => [
    name,
    ...[0.5, 0.99, 1].map((share) => quantile(times, share).toFixed(1)),
  ];
  printTable(
    ['ms', 'p50', 'p99', 'most'],
    [
      row('A search', searches),
      row('Another call, before indexing', quiet),
      row('Another call, while indexing', meanwhile),
    ],
  );
  console.log(
    `\nIndexing took ${(took / 1000).toFixed(1)} s and ${whole(residentMebibytes(gateway.processes) - before)} MiB.`,
    `The gateway's longest pause was ${pause} ms, and ${pauseBefore} ms before.`,
  );
}

/** `folder` is a checkout of MetaTool. The even queries were used for tuning, so only the odd ones count. */
export async function searchSuite(folder: string | undefined): Promise<void> {
  if (folder === undefined) return console.log('\nThe suite search is left out, since it needs --metatool FOLDER.');
  const read = (path: string): string => readFileSync(join(folder, 'dataset', path), 'utf8');
  // A name with other characters would be shown with a digest.
  const plainName = (name: string): string => name.replaceAll(/\W/g, '_');
  const described = Object.entries(JSON.parse(read('plugin_des.json')) as Record<string, string>);
  const tools = described.map(([name, description]) => ({
    name: plainName(name),
    description,
    inputSchema: { type: 'object' },
  }));
  const queries = parse<Query>(read('data/all_clean_data.csv'), { columns: true })
    .filter((_, at) => at % 2 === 1)
    .map(({ Query, Tool }) => ({ Query, Tool: plainName(Tool) }));
  const url = await serveTools(tools);
  await compareAccuracy(url, tools, queries);
  await timeAtScale(url, queries);
}
