import { expect, test } from 'vitest';
import { images } from './harness/index.ts';
import {
  callText,
  connectAs,
  httpFixture,
  install,
  server,
  sharedInstall,
  toolNames,
  workspace,
} from './install/index.ts';
import { runOnOverlay } from './install/kustomize.ts';

const cortex = sharedInstall();

test('two installs side by side keep apart, and deleting the overlay of one takes nothing from the other', async () => {
  const named = (value: string) => httpFixture('twin', { env: [{ name: 'INSTALL', value }] });
  const [other] = await Promise.all([
    install({ namespace: 'other', settings: { host: 'other.localhost' } }),
    cortex.deploy(named('first'), workspace('laptop')),
  ]);
  await other.deploy(named('second'), workspace('laptop'));

  const installBehind = async (...through: Parameters<typeof connectAs>) => {
    await using client = await connectAs(...through);
    return JSON.parse(await callText(client, 'twin_whoami')).env.INSTALL;
  };
  expect(await installBehind(other, 'laptop', 'http://other.localhost/mcp')).toBe('second');
  await expect(installBehind(cortex, 'laptop', 'http://other.localhost/mcp')).rejects.toMatchObject({ code: 401 });

  await runOnOverlay('delete', { namespace: other.name });
  expect(await cortex.exists('mcpserver/twin')).toBe(true);
  await expect.poll(() => other.list('pods'), { interval: 1000 }).toEqual([]);
  // Any change makes the namespace controller look again now, and not after half of the pods' grace period.
  await other.kubectl('annotate', 'namespace', other.name, 'example.com/drained=yes');
  await expect.poll(() => other.exists(`namespace/${other.name}`), { interval: 1000 }).toBe(false);
  expect(await installBehind(cortex, 'laptop')).toBe('first');
});

test('20 servers applied at once all become Ready', async () => {
  const names = Array.from({ length: 20 }, (_, at) => `many-${at}`);
  await cortex.deploy(
    ...names.map((name) => server(name, { image: images.bare, command: ['/server'] })),
    workspace('laptop'),
  );
  await using client = await connectAs(cortex, 'laptop');
  expect(await toolNames(client)).toEqual(expect.arrayContaining(names.map((name) => `${name}_hello`)));
  for (const name of names) expect(await callText(client, `${name}_hello`)).toMatch(/hello/i);
  expect(await cortex.list('replicasets', `cortex.dev/server in (${names.join()})`)).toHaveLength(20);
});
