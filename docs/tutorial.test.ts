// The tutorial's steps on a laptop. test-e2e/tutorial.test.ts follows those on a cluster.
import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { launchChromium, noChromium } from '../memory/testing/chromium.ts';
import { connect } from '../testing/clients.ts';
import { REPOSITORY } from '../testing/cortex.ts';
import { startTutorial } from '../testing/tutorial.ts';

const fenced = process.env.CORTEX_LOOPBACK_ONLY === '1';

test.runIf(fenced && !noChromium)(
  'a reader adds a server, connects an agent, denies a call and sees that in the console',
  { timeout: 120_000 },
  async () => {
    const { home, follow, agentEntry } = await startTutorial();
    // With no internet, npx has to find the server installed. It would be slow to read all of the repository's packages.
    for (const path of ['.bin/mcp-server-everything', '@modelcontextprotocol/server-everything']) {
      const link = join(home.path, 'node_modules', path);
      mkdirSync(dirname(link), { recursive: true });
      symlinkSync(join(REPOSITORY, 'node_modules', path), link);
    }
    for (const step of [1, 2, 3]) await follow(step);

    await using agent = await connect('v1', { ...agentEntry(), cwd: home.path, env: home.env });
    expect(await agent.text('everything_echo', { message: 'hello' })).toBe('Echo: hello');
    await follow(4);
    expect(await agent.call('everything_echo', { message: 'my password is 1234' })).toMatchObject({ isError: true });

    const [link] = /http\S+#key=\S+/.exec(await follow(5))!;
    await using browser = await launchChromium();
    const page = await browser.newPage();
    await page.goto(link);
    await page.getByRole('link', { name: 'Calls' }).click();
    await page.getByRole('link', { name: 'everything_echo denied' }).first().click();
    await expect.poll(() => page.locator('#root').innerText()).toMatch(/Decided by\s+deny\[0\][^]*my password is 1234/);
  },
);
