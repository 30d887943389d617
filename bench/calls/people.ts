// What a call costs with 2,000 people logged in, against one with a workspace's token and an empty store.
import { connect } from '../rig/client.ts';
import { route, startGateway, workspace } from '../rig/cortex.ts';
import { logIn, oidc } from '../rig/people.ts';
import { startServer } from '../rig/processes.ts';
import { report, warmUpAll, type Pace, type Subject } from './measure.ts';
import { through } from './subjects.ts';
import { small } from './workloads.ts';

const PEOPLE = 2000;

export async function peopleSuite({ rounds, roundMs }: Pace): Promise<void> {
  const servers = [route('bench', { url: `${(await startServer()).origin}/mcp` })];
  const crowded = await startGateway({
    servers,
    oidc,
    workspaces: [workspace('bench', { oidc: { groups: ['staff'] } })],
  });
  const credentials = await logIn(crowded.namespace, PEOPLE);
  const calling = async (name: string, some: string[]): Promise<Subject> => {
    const client = await connect(`${crowded.origin}/mcp`, 'modern', {}, some);
    return { name, processes: crowded.processes, prefix: 'bench_', client };
  };
  const subjects = [
    await through(await startGateway({ servers }), "A workspace's token, and nobody logged in", { dialect: 'modern' }),
    await calling('One of 2,000 people calls', credentials.slice(0, 1)),
    await calling('All 2,000 call in turn', credentials),
  ];
  await warmUpAll(subjects, small(32));
  // Rounds differ by about as much as the target allows, so this takes many short ones.
  await report(subjects, small(32), { rounds: rounds * 5, roundMs: roundMs / 3 });
}
