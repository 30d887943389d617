// `cortex workspace shell` and `auth`, which run a command in an agent's pod.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { hasPod, type AgentWorkspace } from '../../crds/agent-workspace.ts';
import { AGENTS } from '../../workspace/agents.ts';
import { AGENT_CONTAINER } from '../../workspace/bundle.ts';
import { isRunning, podsOf, withoutKubectl } from './pods.ts';
import { existing, inCluster, readyCondition, type Scope } from './resources.ts';

const SHELL = ['sh', '-c', 'command -v bash >/dev/null && exec bash; exec sh'];

/** Runs through kubectl, which handles the terminal: raw mode, resizing and exit codes. */
async function execute(name: string, scope: Scope, commandOf: (workspace: AgentWorkspace) => string[]): Promise<void> {
  const args = await inCluster(scope, async (client) => {
    const workspace = await existing<AgentWorkspace>(client, 'AgentWorkspace', name);
    if (!hasPod(workspace.spec)) throw new Error(`AgentWorkspace ${name} has no pod: set spec.agent or spec.image`);
    const command = commandOf(workspace);
    // Only a ready pod will do, because any other may not hold the volume's lock yet.
    const pod = (await podsOf(name, client)).find(isRunning);
    const { reason, message } = readyCondition(workspace);
    if (!pod) throw new Error(`AgentWorkspace ${name} has no ready pod: ${reason}: ${message}`);
    const terminal = process.stdin.isTTY && process.stdout.isTTY ? ['--tty'] : [];
    const target = [`--namespace=${client.namespace}`, `--container=${AGENT_CONTAINER}`, pod.metadata.name];
    return ['exec', '--stdin', ...terminal, ...target, '--', ...command];
  });
  const [code] = (await once(spawn('kubectl', args, { stdio: 'inherit' }), 'exit').catch((error: Error) => {
    throw withoutKubectl(error);
  })) as [number | null];
  process.exitCode = code ?? 1;
}

export const shell = (name: string, command: string[], scope: Scope): Promise<void> =>
  execute(name, scope, () => (command.length > 0 ? command : SHELL));

export const auth = (name: string, scope: Scope): Promise<void> =>
  execute(name, scope, ({ spec }) => {
    if (!spec.agent)
      throw new Error(`AgentWorkspace ${name} has no spec.agent: sign in from \`cortex workspace shell\``);
    return AGENTS[spec.agent].login;
  });
