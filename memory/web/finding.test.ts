// Searching and filtering in the dashboard, and filling an empty one.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect } from 'vitest';
import { folderWith } from '../../testing/command.ts';
import { CORTEX, runCortex, server, startDev } from '../../testing/cortex.ts';
import { CREDENTIAL } from '../testing/api.ts';
import { button, link, picture, test, text } from '../testing/dashboard.ts';

describe('a search', { timeout: 60_000 }, () => {
  test('asks again each time, and finds an entry by its id', async ({ api, open }) => {
    const page = await open('again', 'query=zebra');
    await text(page, 'List').toContain('Nothing matches');
    await api.as('again').note('A zebra crossed.');
    await button(page, 'Search').click();
    await text(page, 'List').toContain('A zebra crossed.');

    await page.getByRole('searchbox').fill(await api.as('again').note('Invoices are due in May.'));
    await button(page, 'Search').click();
    await text(page, 'List').toContain('Invoices are due in May.');
  });

  test('says that there is more than a page, and goes on', async ({ api, open }) => {
    for (let n = 0; n < 30; n++) await api.as('many').note(`Zebra number ${n}`);
    const page = await open('many', 'query=zebra');
    await text(page, 'List').toContain('The best 25 results');
    await button(page, 'Show more').click();
    await text(page, 'List').toMatch(/^30 results/m);
    expect([await page.locator('.cards a').count(), await button(page, 'Show more').count()]).toEqual([30, 0]);
  });

  test.for(['query=zebra', ''])('is narrowed by kind and by tag, at #%s', async (fragment, { api, open }) => {
    const workspace = `filters-${fragment.length}`;
    const agent = api.as(workspace);
    await agent.note('Zebra stripes.', { title: 'Both', tags: ['a, b & c', 'zoo'] });
    await agent.note('Zebra hooves.', { title: 'One', tags: ['zoo'] });
    await agent.ingest('Zebra care.');
    const page = await open(workspace, fragment);
    const titles = () => expect.poll(async () => (await page.locator('.cards strong').allInnerTexts()).sort());
    await link(page, 'Documents').click();
    await titles().toEqual(['Manual']);
    await link(page, 'All').click();
    await page.getByLabel('Filter by tag').pressSequentially('zoo\n');
    await titles().toEqual(['Both', 'One']);
    await page.getByLabel('Filter by tag').pressSequentially('a, b & c\n');
    await titles().toEqual(['Both']);
    await button(page, 'Search').click();
    await page.reload();
    await titles().toEqual(['Both']);
    await picture(page, 'filters');
    await button(page, 'Remove a, b & c').click();
    await titles().toEqual(['Both', 'One']);

    await link(page, 'Both').click();
    await page.getByRole('article').getByRole('link', { name: 'a, b & c' }).click();
    await titles().toEqual(['Both']);
  });
});

test('the commands of an empty memory work as they are printed', { timeout: 90_000 }, async ({ api, open }) => {
  const page = await open('local');
  await text(page, 'List').toContain('To connect an agent');
  await picture(page, 'empty');
  const commands = await page.locator('.welcome pre').allInnerTexts();

  await using mcp = runCortex(['memory', 'mcp', '--port=0', `--api-url=${api.url}`], {
    CORTEX_MEMORY_CREDENTIAL: CREDENTIAL,
  });
  const [, url] = await mcp.says(/"url":"(http:[^"]+)"/);
  await using gateway = await startDev([
    server('memory', { url, headers: [{ name: 'authorization', value: `Bearer ${CREDENTIAL}` }] }),
  ]);
  const cwd = folderWith({ 'guide.md': '# Feeding the axolotl' });
  const env = { PATH: process.env.PATH, HOME: cwd, CORTEX, CORTEX_URL: gateway.origin };
  const script = ['cortex() { node "$CORTEX" "$@"; }', ...commands].join('\n');
  const { stdout } = await promisify(execFile)('bash', ['-ec', script], { cwd, env });
  expect(stdout).toContain('mcpServers');
  await page.reload();
  await text(page, 'List').toContain('Feeding the axolotl');
});
