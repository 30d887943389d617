// Flux's own apply and health libraries on each overlay in turn, over the same volumes.
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { kustomize } from '../../scripts/chart/programs.ts';
import { output } from '../../test-e2e/harness/command.ts';
import { needsLocalNode, onLocalNode, registry, type Stored } from '../../test-e2e/harness/index.ts';
import { callText, readyOf, secret, workspace } from '../../test-e2e/install/index.ts';
import { connect, cortex, platform, removeSuiteTraefik } from './testing/cluster.ts';
import { PROGRAMS } from './testing/images.ts';
import { buildForNode } from './testing/overlay.ts';

const bootstrap = kustomize({ resources: ['bootstrap'] });
const stored: string[] = [];

/** Resolves to a line for each object, which ends in what was done to it. */
async function flux(verb: 'apply' | 'wait' | 'prune', name: string, objects: Stored[]): Promise<string[]> {
  const input = objects.map((object) => `---\n${JSON.stringify(object)}\n`).join('');
  return (await output(join(PROGRAMS, 'flux'), [verb, name], { input })).trim().split('\n');
}

const actions = (lines: string[], other: string) => lines.filter((line) => !line.endsWith(` ${other}`));

beforeEach(needsLocalNode);
beforeAll(async () => {
  if (!onLocalNode) return;
  await removeSuiteTraefik();
  await flux('apply', 'cortex-bootstrap', bootstrap);
  await registry(cortex.name);
  await platform.apply(secret('cloudflared', { TUNNEL_TOKEN: 'not-a-token' }));
});

test.for(['dev', 'staging', 'prod'])(
  '%s becomes Ready, shows no drift, and is pruned with its data kept',
  async (name) => {
    const reader = { ...workspace('reader'), metadata: { name: 'reader', namespace: cortex.name } };
    const objects = [...(await buildForNode({ resources: [`overlays/${name}`] })), reader];
    expect(await flux('apply', 'cortex', objects)).toHaveLength(objects.length);
    await flux('wait', 'cortex', objects);
    const resources = await cortex.list('mcpservers,agentworkspaces');
    expect(new Set(resources.map((resource) => readyOf(resource)?.status))).toEqual(new Set(['True']));

    {
      await using client = await connect('reader');
      stored.push(`The ${name} overlay deploys daily`);
      await callText(client, 'memory_remember', { content: stored.at(-1) });
      const found = await callText(client, 'memory_search_knowledge', { query: 'deploys' });
      for (const entry of stored) expect(found).toContain(entry);
    }

    expect(actions(await flux('apply', 'cortex', objects), 'unchanged')).toEqual([]);
    expect(actions(await flux('apply', 'cortex-bootstrap', bootstrap), 'unchanged')).toEqual([]);

    const volumes = async () =>
      [...(await cortex.list('pvc')), ...(await platform.list('pvc'))].map(({ metadata }) => [
        metadata.uid,
        metadata.deletionTimestamp,
      ]);
    const before = await volumes();
    expect(actions(await flux('prune', 'cortex', objects), 'deleted')).toEqual([]);
    expect(actions(await flux('prune', 'cortex-bootstrap', bootstrap), 'skipped')).toEqual([]);
    const pods = async () =>
      [...(await cortex.list('pods')), ...(await platform.list('pods'))].map(({ metadata }) => metadata.name);
    await expect.poll(pods, { timeout: 120_000, interval: 1000 }).toEqual([]);
    expect(await volumes()).toEqual(before);
  },
);
