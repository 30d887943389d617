// A real API server cannot be made to break a watch between a write's answer and its event, so this one is scripted.
import { expect, onTestFinished, test } from 'vitest';
import { WatchCache } from './cache.ts';
import type { KubeClient } from './client.ts';

const version = (name: string, resourceVersion: string) => ({ metadata: { name, resourceVersion } });

test('a remembered write is announced though the watch breaks before its event', async () => {
  let stored = { items: [version('edited', '1'), version('untouched', '1')], resourceVersion: '1' };
  let watch = Promise.withResolvers<never>();
  const client = {
    list: async () => stored,
    watch: () => ({ [Symbol.asyncIterator]: () => ({ next: () => watch.promise }) }),
  };
  const announced: string[] = [];
  const type = { apiVersion: 'v1', plural: 'services' };
  const cache = new WatchCache(client as unknown as KubeClient, type, { onChange: (name) => announced.push(name) });
  cache.start();
  onTestFinished(() => cache.stop());
  await expect.poll(() => announced).toEqual(['edited', 'untouched']);
  announced.length = 0;

  const written = [version('edited', '2'), version('made', '3')];
  stored = { items: [...written, version('untouched', '1')], resourceVersion: '3' };
  for (const object of written) cache.remember(object);
  watch.reject(new Error('reset'));
  watch = Promise.withResolvers();
  await expect.poll(() => announced, { timeout: 2000 }).toEqual(['edited', 'made']);
});
