import { expect, test } from 'vitest';
import { exposure } from './exposure.ts';
import { settingsSchema } from './settings.ts';

const cache = { namespace: 'cortex', children: { IngressRoute: { served: true } } };
const originOf = (settings: object, kind: string, spec = {}) =>
  exposure(cache, settingsSchema.parse(settings), { kind, metadata: { name: 'a' }, spec }).origin;

const behindPort = { host: 'cortex.example.com', publicUrl: 'https://cortex.example.com:8443' };

test.for(['McpServer', 'AgentWorkspace'])('the URL in the status of an %s follows publicUrl', (kind) => {
  expect(originOf(behindPort, kind)).toBe('https://cortex.example.com:8443');
  expect(originOf({ host: 'cortex.example.com', tls: {} }, kind)).toBe('https://cortex.example.com');
});

test('a server with a host of its own keeps that host', () => {
  expect(originOf(behindPort, 'McpServer', { host: 'tools.example.com' })).toBe('http://tools.example.com');
});
