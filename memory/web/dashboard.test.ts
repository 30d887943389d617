// The built dashboard in headless Chromium, from end to end.
import type { Page } from 'playwright-core';
import { describe, expect } from 'vitest';
import { DEFAULT_MODEL } from '../../search/models/download.ts';
import { startModel } from '../../search/models/thread.ts';
import { folderOf, isFetched } from '../../search/testing/models.ts';
import { testApi } from '../testing/api.ts';
import { button, link, picture, test, text } from '../testing/dashboard.ts';

const hasModel = isFetched(DEFAULT_MODEL);
const MODEL = { digest: 'default', open: () => startModel(folderOf(DEFAULT_MODEL)) };

describe('the dashboard', { timeout: 90_000 }, () => {
  async function tabTo(page: Page, label: string, key = 'Tab') {
    for (let presses = 0; presses < 40; presses++) {
      await page.keyboard.press(key);
      if (
        await page.evaluate(
          (wanted) =>
            document.activeElement!.matches('a, button') && document.activeElement!.textContent.startsWith(wanted),
          label,
        )
      )
        return page.keyboard.press('Enter');
    }
    throw new Error(`the keyboard does not reach "${label}"`);
  }

  test('searches, walks the graph, edits and deletes, by keyboard alone', async ({ mongod, open }) => {
    await using api = await testApi(mongod.uri('keyboard'), undefined, hasModel ? { model: MODEL } : {});
    const [copilot, platform] = [api.as('copilot'), api.as('platform')];
    const decision = await copilot.note(
      'Failed payments are retried three times, with backoff and the same idempotency key.\n\nWithout the key, a timeout at the provider charged the customer twice. See retryPayment in src/billing/retry.ts.',
      { title: 'Retry payments with an idempotency key', tags: ['billing', 'decision'] },
    );
    const old = await copilot.note('Payments are retried once, at once.', {
      title: 'One immediate retry',
      tags: ['billing'],
    });
    const runbook = await platform.ingest(
      '# Billing\n\n## Stuck payments\n\nA payment that has used its retries goes to the dead-letter queue. Replay it once the provider is back.',
      { title: 'Billing runbook', source: 'shop/docs/billing.md', shared: true },
    );
    const queue = await platform.note('Jobs run on NATS JetStream.', { title: 'Queues use JetStream', shared: true });
    const incident = await copilot.say('double-charge', 'Why was this customer charged twice?');
    await copilot.relate(decision, old, 'supersedes');
    await copilot.relate(decision, runbook.id, 'documented_in');
    await copilot.relate(incident, decision, 'led_to');
    await platform.relate(runbook.id, queue, 'depends_on');
    await platform.note('A private retry plan.');

    const page = await open('copilot', '', { url: api.url });
    await text(page, 'List').toContain('Queues use JetStream');
    await page.keyboard.type('/retrying payments\n');
    await expect.poll(() => page.locator('.cards mark').allInnerTexts()).toContain('retried');
    await text(page, 'List').not.toContain('private retry plan');
    await tabTo(page, 'Retry payments');
    await text(page, 'Relations').toMatch(/supersedes[^]*Queues use JetStream/);
    await picture(page, 'search');
    const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await background()).not.toBe(light);

    await tabTo(page, 'Billing runbook');
    await text(page, 'Detail').toMatch(/Shared by platform[^]*depends_on/);
    expect(await button(page, 'Edit').or(button(page, 'Delete')).count()).toBe(0);
    await picture(page, 'shared');
    await tabTo(page, 'One immediate retry');
    await text(page, 'Detail').toContain('retried once');

    await tabTo(page, 'Edit');
    await page.keyboard.press('ControlOrMeta+a');
    await page.keyboard.type('Obsolete retry rule');
    await picture(page, 'edit');
    await page.keyboard.press('Enter');
    await text(page, 'List').toContain('Obsolete retry rule');
    await text(page, 'Detail').toContain('Obsolete retry rule');
    expect(await copilot.read(old)).toMatchObject({ title: 'Obsolete retry rule', tags: ['billing'], revision: 2 });

    await tabTo(page, 'Delete');
    await picture(page, 'delete');
    await tabTo(page, 'Delete for good');
    await text(page, 'Detail').toContain('Nothing is open');
    await text(page, 'List').not.toContain('Obsolete');
    await expect(copilot.read(old)).rejects.toMatchObject({ status: 404 });
  });

  test('shows conversations, and stored markup as text', async ({ api, open }) => {
    const markup = '<img src=x onerror="document.title=1"><b>bold</b>';
    const ada = api.as('ada');
    const question = await ada.say(markup, markup);
    const answer = await ada.say(markup, 'That is only text.', 'assistant');
    await ada.relate(answer, question, '<b>x</b>');
    const page = await open('ada', 'view=conversations');
    await page.getByRole('link', { name: '2 messages' }).click();
    await text(page, 'Detail').toMatch(/<b>bold<\/b>[^]*That is only text/);
    await picture(page, 'conversation');
    await page.getByRole('link', { name: 'Open' }).last().click();
    await text(page, 'Relations').toContain('<b>x</b>');
    expect(await page.locator('img, b').count()).toBe(0);
    await button(page, 'Unlink').click();
    await button(page, 'Delete for good').filter({ visible: true }).click();
    await text(page, 'Relations').toContain('No relations');
  });

  test('says when it is loading, has failed or is empty, and pages through a long list', async ({ api, open }) => {
    const page = await open('carol');
    await text(page, 'List').toContain('Nothing here yet');
    const held = Promise.withResolvers<void>();
    await page.route('**/api/search', (route) => held.promise.then(() => route.abort()), { times: 1 });
    await page.keyboard.type('/zebra\n');
    await text(page, 'List').toContain('Loading…');
    held.resolve();
    await text(page, 'List').toContain('Memory is unavailable');
    await picture(page, 'failure');
    await button(page, 'Try again').click();
    await text(page, 'List').toContain('Nothing matches');

    await Promise.all(Array.from({ length: 30 }, (_, n) => api.as('carol').note(`Note ${n}`)));
    await page.goBack();
    await button(page, 'Show more').click();
    await expect.poll(() => page.locator('.cards li').count()).toBe(30);
  });

  test("a person sees whose each entry is, and cannot edit another person's", async ({ api, open }) => {
    const [ada, bob] = ['a', 'b'].map((digit) => `people~${digit.repeat(32)}`);
    await api.as('people').note('Of the workspace.');
    await api.as(ada).note('Of Ada.');
    await api.as(bob).note('Hidden.');
    const shared = await api.as(bob).note('Offered.', { shared: true });
    const page = await open(ada!, `entry=${shared}`);
    await text(page, 'List').toMatch(/Shared by a person in people.*Private to you.*Private to workspace people/s);
    await text(page, 'List').not.toMatch('Hidden');
    await page.getByRole('article').getByText('Shared by').waitFor();
    expect(await button(page, 'Edit').count()).toBe(0);
  });

  test('offers only what the grants allow, and says which one is missing', async ({ api, open }) => {
    const id = await api.as('limited').note('Releases are on Monday.');
    const reader = await open('limited', `entry=${id}`, { tools: ['search_knowledge', 'recall'] });
    await text(reader, 'Detail').toContain('Releases are on Monday.');
    await text(reader, 'Detail').not.toMatch(/Edit|Delete|Relations/);
    expect(await link(reader, 'New note').or(reader.getByRole('alert')).count()).toBe(0);

    const writer = await open('limited', `entry=${id}`, { tools: ['remember'] });
    await text(writer, 'List').toContain('not granted the memory tool search_knowledge');
    await text(writer, 'Detail').toContain('not granted the memory tool recall');
    await link(writer, 'New note').click();
    await writer.getByLabel('Content').fill('Written blind.');
    await button(writer, 'Save').click();
    await expect.poll(() => api.as('limited').find('blind')).not.toEqual([]);
  });

  test.skipIf(!hasModel)('shows the backlog until a model has worked it off', async ({ mongod, open }) => {
    const loaded = Promise.withResolvers<void>();
    const model = { ...MODEL, open: () => loaded.promise.then(MODEL.open) };
    await using api = await testApi(mongod.uri('backlog'), undefined, { model });
    await api.as('pets').ingest('# Pets\nThe dog sleeps.\n'.repeat(30));
    const page = await open('pets', '', { url: api.url });
    await text(page, 'List').toMatch(/No model is loaded.*30 passages/);
    await picture(page, 'backlog');
    loaded.resolve();
    await text(page, 'List').not.toMatch(/No model|Waiting/);
    await page.keyboard.type('/puppy\n');
    await text(page, 'List').toMatch(/1 result[^]*The dog sleeps/);
  });
});
