// What a call costs with a rule at each of the three levels, against one with the server's rule alone.
import { route, startGateway, workspace } from '../rig/cortex.ts';
import { startServer } from '../rig/processes.ts';
import { report, warmUpAll, type Pace } from './measure.ts';
import { denying, through } from './subjects.ts';
import { small } from './workloads.ts';

export async function levelsSuite({ rounds, roundMs }: Pace): Promise<void> {
  const servers = [route('bench', { url: `${(await startServer()).origin}/mcp` })];
  const three = await startGateway({
    servers,
    workspaces: [workspace('bench', { guardrails: denying('server == "bench" && args.text.contains("DROP TABLE")') })],
    guardrails: denying('annotations.destructiveHint && "contractors" in user.groups'),
  });
  const subjects = [
    await through(await startGateway({ servers }), "The server's rule", { dialect: 'modern' }),
    await through(three, "And the workspace's, and the install's", { dialect: 'modern' }),
  ];
  await warmUpAll(subjects, small(32));
  await report(subjects, small(32), { rounds: rounds * 5, roundMs: roundMs / 3 });
}
