// What the egress proxy has denied, gathered from its replicas, as one viewer may see it.
import { originOf } from '../../net/addresses.ts';
import { denialsCredential } from '../../routes/credentials.ts';
import { EGRESS, type Denial } from '../../routes/egress.ts';
import type { Gateway } from '../gateway.ts';
import type { Denials } from './shapes.ts';
import type { Viewer } from './viewer.ts';

const [ANSWER_MS, SHOWN] = [2000, 500];

async function deniedAt(address: string, { network, table }: Gateway): Promise<Denial[]> {
  const { body } = await network.agent.request({
    origin: originOf(address, EGRESS.internalPort),
    method: 'GET',
    path: EGRESS.denialsPath,
    headers: { authorization: `Bearer ${denialsCredential(table?.key ?? '')}` },
    signal: AbortSignal.timeout(ANSWER_MS),
  });
  return (await body.json()) as Denial[];
}

/** A server's denials are for admins, since the names that it asks for may come from any caller's arguments. */
export async function denialsFor(gateway: Gateway, { isAdmin, principal }: Viewer): Promise<Denials> {
  const replicas = gateway.network.endpointsOf(EGRESS.service).ready;
  const answers = await Promise.all(replicas.map((address) => deniedAt(address, gateway).catch(() => undefined)));
  const own = principal.workspaces.map(({ name }) => `AgentWorkspace/${name}`);
  const visible = answers.flatMap((some) => some ?? []).filter(({ resource }) => isAdmin || own.includes(resource));
  const alike = Map.groupBy(
    visible.sort((a, b) => b.lastAt - a.lastAt),
    ({ resource, target, reason, passed }) => `${resource} ${target} ${reason} ${passed}`,
  );
  const denials = [...alike.values()].map((some) =>
    some.reduce((all, one) => ({ ...all, count: all.count + one.count })),
  );
  return { denials: denials.slice(0, SHOWN), silent: answers.filter((some) => !some).length };
}
