// Writing, editing and deleting in the dashboard.
import { describe, expect } from 'vitest';
import { CREDENTIAL } from '../testing/api.ts';
import { button, focused, hold, link, PHONE, picture, region, test, text } from '../testing/dashboard.ts';

describe('a draft', { timeout: 60_000 }, () => {
  test('outlives another entry, another tab, Back and a reload, and goes only when asked', async ({ api, open }) => {
    const id = await api.as('drafts').note('First.', { title: 'Plan' });
    await api.as('drafts').note('Other.', { title: 'Elsewhere' });
    const page = await open('drafts');
    const questions: string[] = [];
    page.on('dialog', (dialog) => void (questions.push(dialog.type()), dialog.accept()));
    const content = () => page.getByLabel('Content').inputValue();
    await link(page, 'Plan').click();
    await button(page, 'Edit').click();
    await page.getByLabel('Content').fill('Half a thought');

    for (const away of [
      () => link(page, 'Elsewhere').click(),
      () => link(page, 'Conversations').click(),
      () => page.goBack(),
    ]) {
      await away();
      await page.getByRole('list', { name: 'Drafts' }).getByRole('link', { name: 'Plan' }).click();
      expect(await content()).toBe('Half a thought');
    }
    await page.reload();
    expect([await content(), questions]).toEqual(['Half a thought', ['beforeunload']]);

    await button(page, 'Cancel').click();
    await page.getByRole('dialog', { name: 'Discard your draft of “Plan”?' }).waitFor();
    await button(page, 'Keep').click();
    expect(await content()).toBe('Half a thought');
    await button(page, 'Cancel').click();
    await button(page, 'Discard').click();
    await page.reload();
    await text(page, 'Detail').toContain('First.');
    expect([questions.length, (await api.as('drafts').read(id)).revision]).toEqual([1, 1]);
  });

  test('is hidden from someone else who logs in at that tab', async ({ open }) => {
    const page = await open('first', 'entry=new');
    await page.getByLabel('Content').fill('A secret');
    await page.context().setExtraHTTPHeaders({ authorization: `Bearer ${CREDENTIAL}`, 'x-cortex-workspace': 'second' });
    await page.reload();
    await page.getByText('Workspace second').waitFor();
    expect(await page.getByLabel('Content').inputValue()).toBe('');
  });

  test("is shown beside another's change, and either can be chosen", async ({ api, open }) => {
    const agent = api.as('conflict');
    const id = await agent.note('Deploys are on Monday.', { title: 'Deploys' });
    const page = await open('conflict', `entry=${id}`);
    async function collide(mine: string, theirs: object) {
      await button(page, 'Edit').click();
      await page.getByLabel('Content').fill(mine);
      await agent.edit(id, { revision: (await agent.read(id)).revision, ...theirs });
      await button(page, 'Save').click();
    }
    await collide('Deploys are on Tuesday.', { content: 'Deploys are on Friday.', tags: ['ops'] });
    await text(page, 'Conflict').toMatch(/on Friday[^]*on Tuesday/);
    await picture(page, 'conflict');

    await agent.edit(id, { revision: 2, content: 'Deploys are on Sunday.' });
    await button(page, 'Save mine').click();
    await text(page, 'Conflict').toMatch(/on Sunday[^]*on Tuesday/);
    await button(page, 'Save mine').click();
    await button(page, 'Edit').waitFor();
    expect(await agent.read(id)).toMatchObject({ content: 'Deploys are on Tuesday.', tags: ['ops'], revision: 4 });

    await page.setViewportSize(PHONE);
    await collide('Never.', { content: 'Daily.' });
    await region(page, 'Conflict').waitFor();
    await picture(page, 'phone-conflict');
    await button(page, 'Keep theirs').click();
    await button(page, 'Discard').click();
    await text(page, 'Detail').toMatch(/Edit[^]*Daily\./);
    expect(await agent.read(id)).toMatchObject({ content: 'Daily.', revision: 5 });
  });

  test('becomes a new note when its entry was deleted', async ({ api, open }) => {
    const agent = api.as('orphan');
    const id = await agent.note('Old.', { title: 'Rescued' });
    const page = await open('orphan', `entry=${id}`);
    await button(page, 'Edit').click();
    await page.getByLabel('Content').fill('Worth keeping.');
    await agent.forget(id);
    await button(page, 'Save').click();
    await text(page, 'Detail').toContain('Someone deleted this note');
    await button(page, 'Save').click();
    await text(page, 'List').toMatch(/Rescued\s+Worth keeping\./);
  });
});

describe('the editor', { timeout: 60_000 }, () => {
  test('writes a note, and opens it', async ({ api, open }) => {
    const page = await open('author');
    await link(page, 'New note').click();
    await page.getByLabel('Title').fill('On call');
    await page.getByLabel('Content').fill('Page **Ada** first.');
    await page.getByLabel('Add a tag').fill('ops');
    await page.getByLabel('Shared').check();
    await button(page, 'Save').click();
    await text(page, 'Detail').toMatch(/On call[^]*Page Ada first\./);
    const id = new URLSearchParams(new URL(page.url()).hash.slice(1)).get('entry')!;
    expect(await api.as('author').read(id)).toMatchObject({ title: 'On call', tags: ['ops'], shared: true });
    await link(page, 'New note').click();
    expect(await page.getByLabel('Content').inputValue()).toBe('');
  });

  test('keeps a tag with a comma whole, and says in plain words what is wrong', async ({ api, open }) => {
    const tags = ['Smith, John', ...Array.from({ length: 19 }, (_, n) => `t${n}`)];
    const id = await api.as('tags').note('Tagged.', { tags });
    const page = await open('tags', `entry=${id}`);
    async function refusal(words: string) {
      await button(page, 'Save').click();
      await expect.poll(() => page.getByRole('alert').innerText()).toContain(words);
    }
    await button(page, 'Edit').click();
    await page.getByLabel('Add a tag').pressSequentially('Doe, Jane\n');
    await refusal('An entry can have 20 tags. Remove 1 tag.');
    await picture(page, 'tags');
    await button(page, 'Remove t0').click();
    await button(page, 'Remove t1').click();
    await page.getByLabel('Add a tag').fill('x'.repeat(51));
    await refusal('A tag can have 50 characters');
    await page.getByLabel('Add a tag').clear();
    await page.getByLabel('Content').fill(' ');
    await refusal('Write some content first.');
    await page.getByLabel('Content').fill('x'.repeat(20_003));
    await refusal('Shorten this one by 3 characters.');
    await page.getByLabel('Content').fill('Tagged again.');
    await button(page, 'Save').click();
    await button(page, 'Edit').waitFor();
    expect((await api.as('tags').read(id)).tags).toEqual(['Smith, John', ...tags.slice(3), 'Doe, Jane']);
  });

  test('shows progress on a slow server, and never the old text after it', async ({ api, open }) => {
    const id = await api.as('slow').note('Old words.', { title: 'Slow' });
    const page = await open('slow', `entry=${id}`);
    await button(page, 'Edit').click();
    await page.getByLabel('Content').fill('New words.');
    const [write, read] = [await hold(page, 'PATCH'), await hold(page, 'GET')];
    await button(page, 'Save').click();
    expect([await button(page, 'Saving…').isDisabled(), await button(page, 'Cancel').isDisabled()]).toEqual([
      true,
      true,
    ]);
    const reading = page.waitForRequest((request) => request.method() === 'GET' && request.url().includes(id));
    write();
    await reading;
    await text(page, 'Detail').toContain('Saving…');
    read();
    await button(page, 'Edit').waitFor();
    expect(await page.getByRole('main').innerText()).toMatch(/New words[^]*New words/);
  });

  test('lists earlier versions, and brings one back', async ({ api, open }) => {
    const agent = api.as('versions');
    const id = await agent.note('Keep logs for 30 days.\nThey are in S3.', { tags: ['logs'] });
    await agent.edit(id, { revision: 1, content: 'Keep logs for 7 days.\nThey are in S3.' });
    await agent.edit(id, { revision: 2, title: 'Logs', content: 'Keep no logs.\nThey are in S3.', tags: [] });
    const page = await open('versions', `entry=${id}`);
    await button(page, 'Versions').click();
    await text(page, 'Earlier versions').toMatch(/Version 2.*7 days[^]*Version 1.*30 days/);
    await page.getByRole('button', { name: 'Version 1' }).click();
    await expect.poll(() => page.locator('ins').allInnerTexts()).toContain('Keep logs for 30 days.');
    await picture(page, 'versions');
    await button(page, 'Bring back').click();
    await text(page, 'Earlier versions').toMatch(/Version 3.*Keep no logs/);
    const { title, content, tags } = await agent.read(id);
    expect([title, content, tags]).toEqual([undefined, 'Keep logs for 30 days.\nThey are in S3.', ['logs']]);
  });
});

describe('a delete', { timeout: 60_000 }, () => {
  test('names its entry, moves the focus to the next, and leaves nothing for Back', async ({ api, open }) => {
    for (const title of ['Last', 'Next', 'Doomed', 'First']) await api.as('delete').note(`${title} text.`, { title });
    const page = await open('delete');
    await link(page, 'Doomed').click();
    await button(page, 'Delete').click();
    await page.getByRole('dialog', { name: 'Delete the note “Doomed”?' }).waitFor();
    await button(page, 'Delete for good').click();
    await focused(page).toMatch(/^Next/);
    await page.goBack();
    await text(page, 'Detail').toContain('not in memory');
    await text(page, 'Detail').not.toMatch(/Doomed|Edit|Delete/);
  });

  test("cannot be called off once it is sent, and closes no other note's editor", async ({ api, open }) => {
    const agent = api.as('late');
    const [other] = [await agent.note('Stays.', { title: 'Other' }), await agent.note('Goes.', { title: 'Doomed' })];
    const page = await open('late', `entry=${other}`);
    await link(page, 'Doomed').click();
    const release = await hold(page, 'DELETE');
    await button(page, 'Delete').click();
    await button(page, 'Delete for good').click();
    await button(page, 'Deleting…').waitFor();
    await page.keyboard.press('Escape');
    await page.keyboard.press('Escape');
    expect([await button(page, 'Keep').isDisabled(), await page.getByRole('dialog').isVisible()]).toEqual([true, true]);

    await page.goBack();
    await button(page, 'Edit').click();
    await page.getByLabel('Content').fill('Still typing');
    release();
    await text(page, 'List').not.toContain('Doomed');
    await page.keyboard.type(' here');
    await button(page, 'Save').click();
    await expect.poll(async () => (await agent.read(other)).content).toBe('Still typing here');
  });

  test('of a relation names both ends, and keeps the focus at the relations', async ({ api, open }) => {
    const agent = api.as('unlink');
    const [from, to] = [await agent.note('New rule'), await agent.note('Old rule')];
    await agent.relate(from, to, 'supersedes');
    const page = await open('unlink', `entry=${from}`);
    await button(page, 'Unlink').click();
    await page.getByRole('dialog', { name: '“New rule” supersedes “Old rule”' }).waitFor();
    await button(page, 'Delete for good').click();
    await focused(page).toBe('Relations');
    await text(page, 'Relations').toContain('No relations');
  });
});
