// The built dashboard in headless Chromium. SCREENSHOTS=folder also saves pictures of it.
import { join } from 'node:path';
import { SignJWT } from 'jose';
import type { Locator, Page } from 'playwright-core';
import { expect } from 'vitest';
import { CREDENTIAL } from './api.ts';
import { launchChromium, noChromium } from './chromium.ts';
import { test as withApi } from './fixtures.ts';
import { noMongod } from './mongod.ts';

export const DESKTOP = { width: 1380, height: 780 };
export const PHONE = { width: 390, height: 780 };

/** What the gateway signs for a workspace that has only these tools. */
const passFor = (workspace: string, tools: string[]) =>
  new SignJWT({ tools, sub: workspace, aud: 'memory' })
    .setProtectedHeader({ alg: 'HS256' })
    .setExpirationTime('10m')
    .sign(Buffer.from(CREDENTIAL));

/** `test`, with `open`. A script error or a breach of the content security policy fails the test. */
export const test = withApi
  // oxlint-disable-next-line no-empty-pattern
  .extend('browser', { scope: 'file' }, async ({}, { onCleanup }) => {
    const browser = await launchChromium();
    onCleanup(() => browser.close());
    return browser;
  })
  .extend('open', ({ api, browser }, { onCleanup }) => {
    const faults: string[] = [];
    onCleanup(async () => {
      await Promise.all(browser.contexts().map((context) => context.close()));
      // Each test has workspaces of its own, so only what is shared would show in the next one.
      for (const { owner, _id } of await api.db.entries.find({ shared: true }).toArray())
        await api.as(owner).forget(_id);
      expect(faults).toEqual([]);
    });
    return async (
      workspace: string,
      fragment = '',
      { viewport = DESKTOP, tools = [] as string[], url = api.url } = {},
    ) => {
      const token = tools.length > 0 ? await passFor(workspace, tools) : CREDENTIAL;
      const extraHTTPHeaders = { authorization: `Bearer ${token}`, 'x-cortex-workspace': workspace };
      const page = await browser.newPage({ extraHTTPHeaders, viewport });
      page.setDefaultTimeout(15_000);
      page.on('pageerror', (error) => faults.push(error.message));
      page.on('console', (line) => line.text().includes('Content Security Policy') && faults.push(line.text()));
      await page.goto(`${url}/#${fragment}`);
      return page;
    };
  })
  .skipIf(noChromium || noMongod);

export const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
export const text = (page: Page, name: string) => expect.poll(() => region(page, name).innerText());
export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
export const link = (page: Page, name: string) => page.getByRole('link', { name });
export const focused = (page: Page) => expect.poll(() => page.locator(':focus').innerText());

/** Whether all of it is on the screen, and no frame around it cuts it off. */
export const inView = (locator: Locator) =>
  expect.poll(() =>
    locator.evaluate(
      (element) =>
        new Promise((resolve) => {
          new IntersectionObserver(([seen]) => resolve(seen!.intersectionRatio > 0.98)).observe(element);
        }),
    ),
  );

/** Holds back the requests of one method, until the function that it returns is called. */
export async function hold(page: Page, method: string) {
  const { promise, resolve } = Promise.withResolvers<void>();
  await page.route('**/api/**', async (route) => {
    if (route.request().method() === method) await promise;
    await route.fallback();
  });
  return resolve;
}

export async function picture(page: Page, name: string) {
  if (!process.env.SCREENSHOTS) return;
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${colorScheme}.png`) });
  }
}
