// Published servers, through the official clients. They try the internet, so they run only where there is none.
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { CLIENT_KINDS, connect, type ClientKind, type Loose } from '../../testing/clients.ts';
import { REPOSITORY, server, startDev, workspace, type Dev } from '../../testing/cortex.ts';
import { taskClient } from '../../testing/tasks.ts';
import { bearer } from '../../testing/wire.ts';

const fenced = process.env.CORTEX_LOOPBACK_ONLY === '1';
if (!fenced) {
  const words = ['the tests with published servers', 'they run only under scripts/loopback-only'];
  execFileSync(join(REPOSITORY, 'scripts/left-out'), words, { stdio: 'inherit' });
}
const chromium = spawnSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).stdout.trim();
const bin = (name: string) => [process.execPath, join(REPOSITORY, 'node_modules/.bin', name)];

describe.runIf(fenced)('four published servers', () => {
  const output = mkdtempSync(join(tmpdir(), 'cortex-playwright-'));
  const asked: Loose[] = [];
  /** Stands where the pages and the two vendors' APIs would be. */
  const site = createServer((request, response) => {
    asked.push({ url: request.url, authorization: request.headers.authorization });
    if (request.url!.includes('scrape')) {
      return response
        .setHeader('content-type', 'application/json')
        .end('{"success":true,"data":{"markdown":"scraped words"}}');
    }
    return response.setHeader('content-type', 'text/html').end(`<title>Page ${request.url}</title><h1>Hello</h1>`);
  });
  let [origin, dev]: [string, Dev] = ['', undefined!];

  beforeAll(async () => {
    await once(site.listen(0, '127.0.0.1'), 'listening');
    origin = `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
    const browser = [
      '--headless',
      '--isolated',
      '--no-sandbox',
      '--executable-path',
      chromium || 'none',
      '--output-dir',
      output,
    ];
    const firecrawl = [
      { name: 'FIRECRAWL_API_KEY', value: 'fc-test' },
      { name: 'FIRECRAWL_API_URL', value: origin },
    ];
    const shared = { isolation: 'shared' };
    dev = await startDev([
      server('everything', { command: bin('mcp-server-everything') }),
      server('playwright', { command: [...bin('playwright-mcp'), ...browser] }),
      server('context7', { command: bin('context7-mcp'), ...shared }),
      server('firecrawl', { command: bin('firecrawl-mcp'), env: firecrawl, ...shared }),
      ...workspace('a'),
      ...workspace('b'),
    ]);
    for (const name of ['everything', 'playwright', 'context7', 'firecrawl'])
      await dev.says(new RegExp(`${name}: \\d+ tools`));
  });
  afterAll(async () => {
    await dev.stop();
    site.close();
    rmSync(output, { recursive: true });
  });

  test.each(CLIENT_KINDS)(
    'a %s client has them in one list, and calls each',
    async (kind) => {
      const sample = () => ({ role: 'assistant', model: 'test', content: { type: 'text', text: 'sampled words' } });
      await using client = await connect(kind, dev.url, { as: 'a', sample });
      const counts = Object.entries(Object.groupBy(await client.tools(), (name) => name.split('_')[0]!));
      expect(Object.fromEntries(counts.map(([name, tools]) => [name, tools!.length]))).toEqual({
        context7: 2,
        everything: 17,
        firecrawl: 29,
        playwright: 25,
      });

      expect(await client.text('everything_get-sum', { a: 2, b: 3 })).toContain('5');
      expect(await client.text('everything_trigger-sampling-request', { prompt: 'hello' })).toContain('sampled words');
      expect(await client.text('firecrawl_firecrawl_scrape', { url: 'https://example.com' })).toContain(
        'scraped words',
      );
      expect(asked).toContainEqual({ url: expect.stringContaining('scrape'), authorization: 'Bearer fc-test' });
      // With no route out, all that it can answer is that its own request failed.
      expect(await client.text('context7_resolve-library-id', { libraryName: 'react', query: 'hooks' })).toMatch(
        /fetch failed/,
      );
      expect(await client.text('playwright_browser_close')).toBeTruthy();
    },
    60_000,
  );

  test("the everything server's research runs as a task, and for clients that have none", async () => {
    const [name, args] = ['everything_simulate-research-query', { topic: 'python', ambiguous: true }];
    const answer = { action: 'accept', content: { interpretation: 'snake' } };
    const plainly = async (kind: ClientKind) => {
      await using client = await connect(kind, dev.url, { as: 'a', elicit: () => answer });
      await client.tools();
      return await client.text(name, args);
    };
    const asLegacyTask = async () => {
      await using client = await connect('v1', dev.url, { as: 'a', elicit: () => answer });
      await client.tools();
      const seen: Loose[] = await Array.fromAsync(
        client.sdk.experimental.tasks.callToolStream({ name, arguments: args }),
      );
      expect(seen.map(({ task }) => task?.statusMessage)).toContain('Analyzing content...');
      return seen.at(-1).result.content[0].text;
    };
    const asModernTask = async () => {
      const client = taskClient(dev.url, bearer('a'));
      const id = await client.start(name, args);
      const [key] = Object.keys((await client.reaches('input_required', id)).inputRequests);
      await client.about('update', id, { inputResponses: { [key!]: answer } });
      return (await client.reaches('completed', id)).result.content[0].text;
    };
    const reports = await Promise.all([plainly('v1'), plainly('v2 modern'), asLegacyTask(), asModernTask()]);
    expect(reports).toEqual(Array(4).fill(expect.stringContaining('# Research Report: python (snake)')));
  }, 60_000);

  test.runIf(chromium)(
    'two windows in two projects have their own browser, files, roots and questions',
    async () => {
      const windows = ['a', 'b'].map(async (name) => {
        const project = mkdtempSync(join(output, name));
        const uri = pathToFileURL(project).href;
        const elicit = () => ({ action: 'accept', content: { name: `Window ${name}` } });
        const client = await connect('v1', dev.url, { as: 'a', roots: () => ({ roots: [{ uri }] }), elicit });
        onTestFinished(client[Symbol.asyncDispose]);
        await client.call('playwright_browser_navigate', { url: `${origin}/window-${name}` });
        return { name, project, uri, client };
      });
      const checks = (await Promise.all(windows)).map(async ({ name, project, uri, client }) => {
        const tabs = await client.text('playwright_browser_tabs', { action: 'list' });
        expect([...new Set(tabs.match(/window-./g))]).toEqual([`window-${name}`]);
        await client.call('playwright_browser_take_screenshot', { type: 'png', filename: `${name}.png` });
        expect(readdirSync(project)).toEqual([`${name}.png`]);
        expect((await client.text('everything_get-roots-list')).match(/file:\S+/g)).toEqual([uri]);
        expect(JSON.stringify(await client.call('everything_trigger-elicitation-request'))).toContain(`Window ${name}`);
      });
      await Promise.all(checks);
    },
    120_000,
  );

  test.runIf(chromium)(
    'Playwright opens a page and takes a screenshot, in a browser of its own for each workspace',
    async () => {
      await using a = await connect('v1', dev.url, { as: 'a' });
      await using b = await connect('v2 modern', dev.url, { as: 'b' });
      await a.call('playwright_browser_navigate', { url: `${origin}/of-a` });
      await b.call('playwright_browser_navigate', { url: `${origin}/of-b` });
      const tabs = await a.text('playwright_browser_tabs', { action: 'list' });
      expect(tabs).toContain('Page /of-a');
      expect(tabs).not.toContain('of-b');

      const { content } = await b.call('playwright_browser_take_screenshot', { type: 'png' });
      const image = Buffer.from(content.find(({ type }: Loose) => type === 'image').data, 'base64');
      expect([image.toString('latin1', 1, 4), image.readUInt32BE(16)]).toEqual(['PNG', 1280]);
    },
    120_000,
  );
});
