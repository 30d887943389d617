// Reading documents, conversations and graphs in the dashboard, at a desk and on a phone.
import type { Locator } from 'playwright-core';
import { describe, expect } from 'vitest';
import { button, DESKTOP, focused, inView, link, PHONE, picture, region, test, text } from '../testing/dashboard.ts';

const SCREENS = [
  { screen: 'desktop', viewport: DESKTOP },
  { screen: 'phone', viewport: PHONE },
];

const MANUAL = `---
owner: platform
---
# Billing

## Retries

A payment is **retried** with \`backoff\`. See [the provider](https://example.com/docs).

| Attempt | Waits |
|---|---:|
| First | 1 s |
| Second | 30 s |

- Keep the key
  - even after a timeout

> Never retry a refund.

\`\`\`sh
billing replay --queue dead-letter --since 2h --until now --reason "the provider is back" --dry-run
\`\`\`
`;

const HOSTILE = `<script>document.title = 1</script><img src=x onerror="document.title = 1">

[run](javascript:document.title=1) [data](data:text/html,x) [inside](#entry=new) ![pixel](https://example.com/p.png)`;

describe('a document', { timeout: 60_000 }, () => {
  test('is rendered at its full height, and can neither run nor load anything', async ({ api, open }) => {
    const { id } = await api.as('docs').ingest(`${MANUAL}\n${HOSTILE}`, { source: 'shop/billing.md' });
    const page = await open('docs', `entry=${id}`);
    const content = page.locator('.content');
    await content.getByRole('heading', { name: 'Retries' }).waitFor();
    expect(await content.getByRole('cell').allInnerTexts()).toEqual(['First', '1 s', 'Second', '30 s']);
    expect(
      await content
        .getByRole('cell')
        .last()
        .evaluate((cell) => getComputedStyle(cell).textAlign),
    ).toBe('right');
    expect(await content.innerText()).not.toMatch(/##|\|---|\*\*/);
    expect(await content.evaluate((box) => box.scrollHeight - box.clientHeight)).toBe(0);
    expect(await content.locator('script, img').count()).toBe(0);
    expect(await content.getByRole('link').evaluateAll((all) => all.map((one) => one.getAttribute('href')))).toEqual([
      'https://example.com/docs',
      'https://example.com/p.png',
    ]);
    await picture(page, 'document');
    await page.setViewportSize(PHONE);
    expect(await region(page, 'Detail').evaluate((pane) => pane.scrollWidth)).toBe(PHONE.width);
    await picture(page, 'phone-document');
  });

  test('has no markup in its snippet', async ({ api, open }) => {
    await api.as('snippets').ingest(MANUAL);
    await api.as('chat').say('talk', '## Retries\n\nA payment is **retried** with backoff.');
    for (const [workspace, fragment] of [
      ['snippets', ''],
      ['snippets', 'query=backoff'],
      ['chat', 'view=conversations'],
    ]) {
      const snippet = await (await open(workspace!, fragment)).locator('.snippet').innerText();
      expect(snippet).toContain('is retried with backoff');
      expect(snippet).not.toMatch(/##|\||\*\*|\]\(/);
    }
  });

  test.for(SCREENS)('opens at the section of a hit, on a $screen', async ({ screen, viewport }, { api, open }) => {
    const section = (n: number) =>
      `## Step ${n}\r\n\r\n${n === 33 ? 'Feed the axolotl.' : 'Turn the valve slowly. '.repeat(20)}`;
    await api.as(screen).ingest(Array.from({ length: 45 }, (_, n) => section(n)).join('\r\n\r\n'));
    const page = await open(screen, 'query=axolotl', { viewport });
    await link(page, 'Step 33').click();
    for (const _ of ['clicked', 'reloaded']) {
      await inView(page.getByRole('heading', { name: 'Step 33' })).toBe(true);
      await inView(page.locator('.content mark')).toBe(true);
      await picture(page, `${screen}-section`);
      await page.reload();
    }
  });

  test('opens deep inside a long block of code', async ({ api, open }) => {
    const lines = Array.from({ length: 400 }, (_, n) =>
      `${n === 300 ? 'axolotl' : 'restart'} ${n} ${'-'.repeat(80)}`.slice(0, 90),
    );
    await api.as('code').ingest(['```', ...lines, '```'].join('\n'));
    const page = await open('code', 'query=axolotl');
    await link(page, 'Manual').click();
    await inView(page.locator('.content mark')).toBe(true);
  });
});

describe('a long conversation', { timeout: 90_000 }, () => {
  test('takes one card, opens at a hit, and keeps the place for Back', async ({ api, open }) => {
    const agent = api.as('talk');
    await agent.note('An older note about the valve.');
    for (let n = 1; n <= 200; n++) {
      await agent.say(
        'migration',
        n === 150 ? 'Message 150 names the axolotl.' : `Message ${n} turns the valve.`,
        n % 2 ? 'user' : 'assistant',
      );
    }
    const page = await open('talk');
    await text(page, 'List').toMatch(/latest of 200 messages[^]*An older note/);
    expect(await page.locator('.cards a').count()).toBe(2);

    await page.keyboard.type('/axolotl\n');
    await link(page, 'Message 150').click();
    const message = (n: number) => page.locator('.transcript > li', { hasText: `Message ${n} ` });
    await inView(message(150)).toBe(true);
    await picture(page, 'hit-in-conversation');
    await text(page, 'List').toContain('Message 150');

    await button(page, 'Show earlier').click();
    await inView(message(137)).toBe(true);
    await message(120).getByRole('link', { name: 'Open' }).click();
    await page.getByRole('heading', { name: 'Message from assistant' }).waitFor();
    await page.goBack();
    await inView(message(120)).toBe(true);

    await message(120).getByRole('link', { name: 'Open' }).click();
    await button(page, 'Delete').click();
    await button(page, 'Delete for good').click();
    await inView(message(119)).toBe(true);
    expect(await message(120).count()).toBe(0);

    await page.keyboard.type('/valve\n');
    await text(page, 'List').toMatch(/2\d more in this conversation/);
    expect(await page.locator('.cards > li').count()).toBeLessThan(3);
  });
});

describe('on a phone', { timeout: 60_000 }, () => {
  test('an entry takes the screen, and leads back to the same place in the list', async ({ api, open }) => {
    const ids: string[] = [];
    for (let n = 0; n < 20; n++) ids.push(await api.as('small').note(`Text ${n}.`, { title: `Note ${n}.` }));
    const page = await open('small', '', { viewport: PHONE });
    await link(page, 'Note 19.').waitFor();
    await picture(page, 'phone-list');
    await link(page, 'Note 3.').click();
    await inView(page.getByRole('heading', { name: 'Note 3.' })).toBe(true);
    expect(await region(page, 'List').isVisible()).toBe(false);
    await link(page, 'Back to the list').click();
    await inView(link(page, 'Note 3.')).toBe(true);
    await focused(page).toMatch(/^Note 3/);

    const linked = await open('small', `entry=${ids[0]}`, { viewport: PHONE });
    await inView(linked.getByRole('heading', { name: 'Note 0.' })).toBe(true);
  });
});

async function overlaps(parts: Locator) {
  const boxes = await parts.evaluateAll((all) => all.map((part) => part.getBoundingClientRect().toJSON()));
  return boxes.filter((a, index) =>
    boxes.slice(0, index).some((b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom),
  );
}

describe('a graph', { timeout: 60_000 }, () => {
  test.for(SCREENS)(
    'keeps the relations of a pair apart, on a $screen',
    async ({ screen, viewport }, { api, open }) => {
      const agent = api.as(`pair-${screen}`);
      const [one, other] = [await agent.note('Retry with an idempotency key'), await agent.note('One immediate retry')];
      for (const type of ['supersedes', 'explains', 'depends_on']) await agent.relate(one, other, type);
      await agent.relate(other, one, 'documented_in');
      const page = await open(`pair-${screen}`, `entry=${one}`, { viewport });
      const parts = page.locator('.graph :is(text, a)');
      await expect.poll(() => parts.count()).toBe(6);
      await picture(page, `${screen}-pair`);
      expect(await overlaps(parts)).toEqual([]);
      for (const part of await parts.all()) await inView(part).toBe(true);
    },
  );

  test.for(SCREENS)(
    'shows its entry among 30 neighbours, on a $screen',
    async ({ screen, viewport }, { api, open }) => {
      const agent = api.as(`hub-${screen}`);
      const hub = await agent.note('The hub');
      for (let n = 0; n < 30; n++) {
        const spoke = await agent.note(`Neighbour ${n}`);
        await (n % 3 ? agent.relate(hub, spoke, 'is_documented_in_part_by') : agent.relate(spoke, hub));
      }
      const page = await open(`hub-${screen}`, `entry=${hub}`, { viewport });
      await inView(page.locator('.graph [aria-current=true]')).toBe(true);
      await picture(page, `${screen}-hub`);
      expect(await overlaps(page.locator('.graph :is(text, a)'))).toEqual([]);
      expect(await page.locator('.graph').evaluate((frame) => frame.scrollWidth - frame.clientWidth)).toBe(0);
    },
  );
});
