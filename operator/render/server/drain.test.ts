import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { describe, expect, test } from 'vitest';
import { mcpServer } from '../../../crds/mcp-server.ts';
import { cortex, folderWith } from '../../../testing/command.ts';
import { settingsSchema } from '../../install/settings.ts';
import { drainScript } from './drain.ts';
import { serverPod } from './pod.ts';

function podOf(more: object) {
  const spec = { image: 'own:1', port: 3000, ...more };
  const server = mcpServer.parse({
    apiVersion: 'cortex.dev/v1alpha1',
    kind: 'McpServer',
    metadata: { name: 'a' },
    spec,
  });
  const pod = serverPod(server, { settings: settingsSchema.parse({}), image: 'cortex:1', key: 'key' });
  return JSON.parse(JSON.stringify(pod)).value.spec;
}

test("a podTemplate's own preStop hook stands, and nothing is injected", () => {
  const lifecycle = { preStop: { sleep: { seconds: 3 } } };
  const pod = podOf({ podTemplate: { spec: { containers: [{ name: 'server', lifecycle }] } } });
  expect([pod.containers[0].lifecycle, pod.initContainers]).toEqual([lifecycle, undefined]);
});

test("the init container has the server's resources, and room for Node beside a very small one", () => {
  const limitsFor = (memory: string) => podOf({ resources: { limits: { memory } } }).initContainers[0].resources.limits;
  expect(['16Mi', '1Gi'].map(limitsFor)).toEqual([{ memory: '64Mi' }, { memory: '1Gi' }]);
});

describe.runIf(process.platform === 'linux')('the hook, in the shell that inject copies,', () => {
  /** In place of sleeping, the script says so and waits for a line. `next` resolves to undefined once it has ended. */
  function startHook(port: number, seconds: number) {
    const folder = folderWith({});
    expect(cortex(['inject', '--shell', folder]).status).toBe(0);
    const script = `pause() { echo "$1"; read -r _; }\n${drainScript(port, seconds, 'pause')}`;
    const words = ['--library-path', join(folder, 'lib'), join(folder, 'sh'), '-c', script];
    const child = execFile(join(folder, 'ld.so'), words, { env: {} });
    const lines = createInterface(child.stdout!)[Symbol.asyncIterator]();
    return { next: async () => (await lines.next()).value, go: () => child.stdin!.write('\n') };
  }

  async function connection(listenOn: string, host: string) {
    const server = createServer().listen(0, listenOn).unref();
    await once(server, 'listening');
    const { port } = server.address() as AddressInfo;
    const caller = connect(port, host);
    const [served] = await once(server, 'connection');
    return { port, close: () => once(served.resume(), 'close', void caller.end()) };
  }

  test.for([
    ['0.0.0.0', '127.0.0.1'],
    ['::', '127.0.0.1'],
    ['::', '::1'],
  ])('waits while a server on %s has a connection from %s', async ([listenOn, host]) => {
    const [{ port, close }, other] = [await connection(listenOn, host), await connection(listenOn, host)];
    const hook = startHook(port, 300);
    for (const seconds of ['3', '1', '1']) {
      expect(await hook.next()).toBe(seconds);
      hook.go();
    }
    expect(await hook.next()).toBe('1');
    await close();
    hook.go();
    expect(await hook.next()).toBeUndefined();
    await other.close();
  });

  test("gives up after the server's timeout", async () => {
    const { port, close } = await connection('::', '::1');
    const hook = startHook(port, 2);
    for (const seconds of ['3', '1', '1', undefined]) {
      expect(await hook.next()).toBe(seconds);
      if (seconds) hook.go();
    }
    await close();
  });
});
