// The tutorial's steps on a cluster. docs/tutorial.test.ts follows those on a laptop.
import { expect, test } from 'vitest';
import { connect } from '../testing/clients.ts';
import { startTutorial } from '../testing/tutorial.ts';
import { registry } from './harness/index.ts';
import { sharedInstall } from './install/index.ts';

const cortex = sharedInstall();

test("a reader moves the laptop's files to a cluster, where the agent meets the same tool and rule", async () => {
  await registry(cortex.name);
  const { saveFiles, follow, agentEntry } = await startTutorial({ timeout: 240_000 });
  for (const step of [2, 4]) saveFiles(step);
  for (const step of [6, 7]) await follow(step);

  const { url, headers } = agentEntry();
  await using agent = await connect('v1', url, {
    fetch: (target, init) =>
      fetch(target, { ...init, headers: [...new Headers(init?.headers), ...new Headers(headers)] }),
  });
  expect(await agent.text('everything_echo', { message: 'hello' })).toBe('Echo: hello');
  expect(await agent.call('everything_echo', { message: 'my password' })).toMatchObject({ isError: true });
});
