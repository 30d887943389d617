import { EventEmitter, on } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { mcpServer } from '../crds/mcp-server.ts';
import { Controller } from './controller.ts';
import { TYPES } from './cluster/kinds.ts';

test("the gateway's way to a processor closes when its server goes, though that had no route", async () => {
  const server = mcpServer.parse({
    apiVersion: TYPES.McpServer.apiVersion,
    kind: 'McpServer',
    metadata: { name: 'files', resourceVersion: '1' },
    spec: { command: ['node'], suspend: true, guardrails: { processors: [{ address: '10.7.0.1:9001' }] } },
  });
  const events = new EventEmitter().setMaxListeners(0);
  const written = new Map<string, string>();
  const client = {
    list: async (type) => ({ items: type === TYPES.McpServer ? [server] : [], resourceVersion: '1' }),
    async *watch(type, _from, signal) {
      for await (const [event] of on(events, type.plural, { signal })) yield event;
    },
    async apply(_type, object) {
      written.set(`${object.kind}/${object.metadata.name}`, JSON.stringify(object));
      return { ...object, metadata: { name: object.metadata.name, resourceVersion: '0' } };
    },
    create: async () => {},
  };
  const controller = new Controller(client as never, { info() {}, warn() {} } as never, { own: 'cortex:1' });
  onTestFinished(() => controller.stop());
  await controller.start();
  const policy = () => written.get('NetworkPolicy/agentgateway');
  await expect.poll(policy).toContain('10.7.0.1');

  events.emit(TYPES.McpServer.plural, { type: 'DELETED', object: server });
  await expect.poll(policy, { timeout: 2000 }).not.toContain('10.7.0.1');
});
