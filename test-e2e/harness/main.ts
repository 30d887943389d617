import { choose } from './choice.ts';
import { kind } from './kind.ts';
import { localNode } from './local/provider.ts';
import { repository } from './paths.ts';
import { announce } from './progress.ts';
import type { Provider } from './provider.ts';

function commandOf(args: string[]): string[] {
  if (args[0] !== '--exec') return ['vitest', 'run', '--root', repository, '--project', 'e2e', ...args];
  if (args.length === 1) throw new Error('--exec needs a command, as in: test-e2e/run --exec kubectl get nodes');
  return args.slice(1);
}

function sayLeftOut(...lines: string[]): void {
  const rule = '!'.repeat(100);
  console.error([rule, `LEFT OUT: ${lines.join('\n  ')}`, 'See docs/testing.md.', rule].join('\n'));
}

async function runOnFirst(providers: Provider[], args: string[], interrupted: AbortSignal): Promise<number> {
  const command = commandOf(args);
  const { provider, obstacles } = choose(providers, process.env);
  if (!provider) {
    sayLeftOut('every end-to-end test of this run, because no cluster can run on this machine.', ...obstacles);
    return process.env.CI === 'true' || args[0] === '--exec' ? 1 : 0;
  }
  const status = await provider.run(command, interrupted);
  if (provider.leavesOut) sayLeftOut(`${provider.leavesOut}, because this is ${provider.name}.`);
  return status;
}

const words = process.argv.slice(2);
if (words[0] === '--ipv6') {
  words.shift();
  process.env.E2E_IPV6 = 'true';
}

const interruption = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interruption.abort());

try {
  process.exitCode = await runOnFirst([kind, localNode], words, interruption.signal);
} catch (error) {
  announce(interruption.signal.aborted ? 'interrupted' : (error as Error).message);
  process.exitCode = interruption.signal.aborted ? 130 : 1;
}
