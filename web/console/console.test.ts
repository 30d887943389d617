// The built console in headless Chromium, against `cortex dev`. SCREENSHOTS=folder also saves pictures of it.
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startHosted } from '../../gateway/connections/testing/hosted.ts';
import { launchChromium, noChromium } from '../../memory/testing/chromium.ts';
import { temporaryFolder } from '../../store/testing/temporary.ts';
import { connect } from '../../testing/clients.ts';
import { REPOSITORY, fixtureCommand, server, startDev, tokenOf, workspace } from '../../testing/cortex.ts';
import { browserOf, passProvider, startProvider } from '../../testing/provider.ts';

const shop = { command: [process.execPath, join(REPOSITORY, 'testing/servers/shop.ts')] };
const guardrails = {
  deny: [{ when: "tool == 'refund' && args.amount > 100", message: 'Refunds over 100 need a manager.' }],
};
const broken = { command: [process.execPath, '-e', 'console.error("Error: BILLING_URL is not set"); process.exit(1)'] };
const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>';

describe.skipIf(noChromium)('the console', { timeout: 120_000 }, () => {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  async function start(resources, options = {}) {
    const dev = await startDev(resources, { ...options, env: { XDG_STATE_HOME: temporaryFolder(), ...options.env } });
    onTestFinished(dev.stop);
    return { ...dev, link: /http\S+#key=\S+/.exec(dev.output())[0] };
  }

  async function open(url, { width = 1280, colorScheme = 'light' } = {}) {
    const page = await browser.newPage({ viewport: { width, height: 760 }, colorScheme });
    const faults = [];
    page.on('pageerror', (error) => faults.push(error));
    onTestFinished(() => page.close().then(() => expect(faults).toEqual([])));
    await page.goto(url);
    const shows = (wanted) => expect.poll(() => page.locator('#root').innerText(), { timeout: 30_000 }).toMatch(wanted);

    /** Tabs to the control whose name starts so, and types these keys there. */
    async function press(name, ...keys) {
      const nameOfFocus = () => {
        const focus = document.activeElement;
        return focus.matches('a, button, input, select, textarea')
          ? (focus.ariaLabel ?? (focus.labels?.[0] ?? focus).textContent)
          : '';
      };
      for (let presses = 0; !(await page.evaluate(nameOfFocus)).startsWith(name); presses++) {
        if (presses > 200) throw new Error(`the keyboard does not reach "${name}"`);
        await page.keyboard.press('Tab');
      }
      await (keys.length > 0 ? page.keyboard.type(keys.join('')) : page.keyboard.press('Enter'));
    }

    async function picture(name) {
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
      if (process.env.SCREENSHOTS)
        await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${width}.png`) });
    }
    return { page, shows, press, picture };
  }

  test.for([
    { width: 1280, colorScheme: 'light' },
    { width: 390, colorScheme: 'dark' },
  ])(
    'shows servers, tries a tool and follows calls, by keyboard alone at $width pixels in $colorScheme',
    async (screen) => {
      const dev = await start([server('shop', { ...shop, guardrails }), server('billing', broken)]);
      const { page, shows, press, picture } = await open(dev.link, screen);
      await shows(/billing\s+failing[^]*BILLING_URL is not set[^]*shop\s+ready\s+2 tools, about \d+ tokens/);
      expect(page.url()).not.toContain('key');
      await picture('servers');
      await press('shop');
      await shows(/Connected to the orders database/);
      await picture('server');

      await press('shop_find_orders');
      await shows(/An email address/);
      await press('customer', 'ada@example.com');
      await press('status', 'sh');
      await press('tags', '["gift"');
      await press('Call the tool');
      await shows(/tags is not valid JSON/);
      await press('tags');
      await page.keyboard.press('Control+End');
      await page.keyboard.type(']');
      await press('Call the tool');
      await shows(/"customer": "ada@example.com",\s+"status": "shipped",\s+"limit": 20,\s+"tags": \[\s+"gift"/);
      await picture('tool');
      await press('All tools of shop');
      await shows(/costliest/);
      await press('shop_refund');
      await shows(/amount/);
      await press('order', '1042');
      await press('amount', '500');
      await press('Call the tool');
      await shows(/Refunds over 100 need a manager/);

      await press('Calls');
      await shows(/shop_refund\s+denied[^]*shop_find_orders\s+ok/);
      await using agent = await connect('v1', dev.url);
      await agent.call('shop_refund', { order: 'latest', amount: 20 });
      await agent.call('shop_find_orders', { customer: 'grace@example.com', limit: 5 });
      await shows(/shop_find_orders\s+ok[^]*shop_refund\s+tool error[^]*expected number/);
      await press('shop_find_orders');
      await shows(/Request[^]*grace@example.com[^]*Result[^]*59.00 EUR/);
      await picture('call');
      await page.goBack();
      await press('Outcome', 'd');
      await expect.poll(() => page.getByRole('listitem').allInnerTexts()).toEqual([expect.stringContaining('denied')]);
      await press('Tool, person', 'nothing');
      await shows(/None of the latest calls/);

      await press('Clients');
      await shows(/\.claude\.json/);
      await press('codex');
      await shows(/\[mcp_servers.cortex\][^]*"stdio"/);
      await picture('clients');
    },
  );

  test("shows what broke a pin, also after a restart, and a server's markup as text", async () => {
    const env = { XDG_STATE_HOME: temporaryFolder() };
    const pinned = (pin, more) => [server('shop', { ...shop, tools: { pin }, ...more })];
    const first = await start(pinned(`sha256:${'0'.repeat(64)}`), { env });
    await first.save(pinned((await first.says(/digest is now (\S+),/))[1]));
    await first.says(/shop: 2 tools/);
    const [, pin] = await first.says(/digest is now (\S+),/);
    await first.stop();

    const dev = await start(pinned(pin, { env: [{ name: 'TEXT', value: `Refunds an order.\u200B ${MARKUP}` }] }), {
      env,
    });
    const { page, shows, press, picture } = await open(dev.link, { colorScheme: 'dark' });
    await shows(/withheld/);
    await press('shop');
    await shows(/Changed in tools: refund\s+Approved description\s+Refunds an order.\s+Present description/);
    await shows(`Refunds an order.\\u{200b} ${MARKUP}`);
    expect([await page.locator('#root img, #root b').count(), await page.title()]).toEqual([0, 'Cortex console']);
    await picture('pin');
  });

  test('says when there is nothing, when the gateway is slow or gone, and when the link is missing', async () => {
    const dev = await start([]);
    const stranger = await open(`${dev.origin}/console`);
    await stranger.shows(/opens by its link/);
    await stranger.page.goto(`${dev.origin}/console${new URL(dev.link).hash}`);
    await stranger.shows(/There are no servers/);

    const { shows, press, picture } = await open(dev.link, { width: 390 });
    await shows(/There are no servers/);
    await picture('empty');
    dev.child.kill('SIGSTOP');
    await press('Calls')
      .then(() => shows(/Loading…/))
      .finally(() => dev.child.kill('SIGCONT'));
    await shows(/They appear here as they happen/);
    await press('Connections');
    await shows(/Nothing to connect/);
    await dev.stop();
    await shows(/The gateway does not answer.\s+Try again/);
    await picture('failed');
  });

  test('shows a call that waits with all its arguments, and lets it run once it is approved', async () => {
    const ask = [{ when: "tool == 'refund'", message: 'A refund moves money.' }];
    const dev = await start([server('shop', { ...shop, guardrails: { ask } })]);
    const { shows, press, picture } = await open(dev.link, { width: 390 });
    await shows(/ready/);
    await press('Approvals');
    await shows(/Nothing waits/);
    await using agent = await connect('v1', dev.url);
    const held = agent.text('shop_refund', { order: 1042, amount: 59, note: MARKUP });
    await shows(/shop_refund[^]*A refund moves money[^]*"amount": 59,\s+"note": "<img/);
    await picture('approvals');
    await press('Approve request');
    expect(await held).toContain('refunded');
    await shows(/Nothing waits/);
  });

  test('connects and disconnects a hosted server', async () => {
    using hosted = await startHosted();
    const dev = await start([server('notes', { url: hosted.url })]);
    const { page, shows, press, picture } = await open(dev.link);
    await shows(/needs login/);
    await press('Connections');
    await shows(/notes\s+not connected/);
    await browserOf('ada').visit(await page.getByRole('link', { name: 'Connect notes' }).getAttribute('href'));
    await shows(/notes\s+connected/);
    await picture('connections');
    await press('Disconnect notes');
    await shows(/notes\s+not connected/);
  });

  test('admits a person by the login, and a workspace by its token, each to their own calls', async () => {
    await using provider = await startProvider();
    const staff = workspace('staff', { servers: [{ name: '*' }], oidc: { groups: ['staff'] } })[0];
    const dev = await start(
      [server('s', { command: fixtureCommand('legacy') }), staff, ...workspace('ci')],
      provider.dev,
    );
    await using agent = await connect('v1', dev.url, { as: 'ci' });
    await agent.call('s_count');

    const ada = await open(`${dev.origin}/console/`);
    await ada.shows(/Who are you/);
    await ada.picture('entrance');
    await ada.press('Log in');
    await passProvider(ada.page, 'ada');
    await ada.shows(/ada@example.com[^]*s\s+ready/);
    await ada.press('Calls');
    await ada.shows(/No calls/);

    const ci = await open(`${dev.origin}/console/#view=calls`);
    await ci.shows(/Who are you/);
    await ci.press('Workspace token', 'wrong\n');
    await ci.shows(/belongs to no workspace/);
    await ci.press('Try again');
    await ci.shows(/Who are you/);
    await ci.press('Workspace token', ` ${tokenOf('ci')}\n`);
    await ci.shows(/Workspace ci[^]*s_count\s+ok/);
  });

  test('shows the hosts that were denied', async () => {
    const { page, shows, picture } = await open((await start([server('shop', shop)])).link, { width: 375 });
    await shows(/shop/);
    await page.evaluate(() => (location.hash = 'view=egress'));
    await shows(/Nothing was denied/);
    // `cortex dev` has no egress proxy. test-e2e/outbound/hosts.test.ts reads this answer from a real one.
    const target = `${'a'.repeat(63)}.example.com:443`;
    const denial = {
      resource: 'AgentWorkspace/coder',
      target,
      reason: 'NotListed',
      passed: false,
      count: 3,
      lastAt: 0,
    };
    await page.route('**/api/denials', (route) => route.fulfill({ json: { denials: [denial], silent: 1 } }));
    await shows(/did not answer[^]*example.com:443 denied[^]*coder\s+Not in egress.hosts\s+3 times/);
    await picture('egress');
  });
});
