import { expect } from 'vitest';
import { decodeTable, TABLE_SECRET } from '../../routes/table.ts';
import * as harness from '../harness/index.ts';
import type { Client, Stored } from '../harness/index.ts';

export type Namespace = ReturnType<typeof namespaceOf>;

export const readyOf = (resource: Stored) => resource.status.conditions?.find(({ type }: Stored) => type === 'Ready');

/** kubectl, bound to one namespace. */
export function namespaceOf(name: string, client: Client = harness) {
  const kubectl = (...args: string[]) => client.kubectl([`--namespace=${name}`, ...args]);
  const get = (kind: string, object: string) => client.get(kind, object, name);
  const list = (kind: string, selector?: string) => client.list(kind, name, selector);

  const table = async () => decodeTable((await get('secret', TABLE_SECRET.name)).data[TABLE_SECRET.key]);

  /** The Ready condition of the present generation. */
  async function condition(object: string, kind = 'mcpserver') {
    const resource = await get(kind, object);
    return resource.status.observedGeneration === resource.metadata.generation ? readyOf(resource) : undefined;
  }

  async function ready(...resources: string[]) {
    await kubectl('wait', '--for=condition=Ready', '--timeout=240s', ...resources).catch(async (error: Error) => {
      throw new Error(`${error.message}\n${await kubectl('get', '--output=wide', ...resources)}`);
    });
  }

  /** Resolves to the Ready condition once it gives this reason. */
  async function reaches(object: string, reason: string, kind?: string) {
    for (const deadline = Date.now() + 75_000; ; await new Promise((resolve) => setTimeout(resolve, 700))) {
      const seen = await condition(object, kind);
      if (seen?.reason === reason) return seen;
      if (Date.now() > deadline) expect(seen).toEqual({ reason });
    }
  }

  return {
    name,
    kubectl,
    get,
    list,
    condition,
    ready,
    reaches,
    apply: (objects: string | object | object[]) => client.apply(objects, name),
    patch: (object: string, patch: object) => kubectl('patch', object, '--type=merge', '-p', JSON.stringify(patch)),
    exists: async (object: string) => (await kubectl('get', object, '--ignore-not-found', '--output=name')) !== '',
    /** Applies resources, and waits until those of Cortex's kinds are Ready. */
    async deploy(...objects: Stored[]) {
      await client.apply(objects, name);
      const ours = objects.filter(({ apiVersion }) => apiVersion.startsWith('cortex.dev/'));
      await ready(...ours.map(({ kind, metadata }) => `${kind}/${metadata.name}`));
    },
    /** The pods of a server that are not terminating. */
    async pods(server: string) {
      return (await list('pods', `cortex.dev/server=${server}`)).filter((pod) => !pod.metadata.deletionTimestamp);
    },
    async events(object: string): Promise<Stored[]> {
      const all = await kubectl('get', 'events', `--field-selector=involvedObject.name=${object}`, '--output=json');
      return JSON.parse(all).items;
    },
    rolledOut: (deployment: string) => kubectl('rollout', 'status', `deployment/${deployment}`, '--timeout=240s'),
    table,
    routed: async () => (await table()).servers.map((server) => server.name),
    conditionTypes: async (server: string) =>
      (await get('mcpserver', server)).status.conditions.map(({ type }: Stored) => type).sort(),
    clear: () => kubectl('delete', 'mcpservers,agentworkspaces', '--all', '--wait=false'),
  };
}
