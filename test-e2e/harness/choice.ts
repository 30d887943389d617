// Which provider a run takes. Under CI=true, no test is left out unless someone has said so.
import type { Provider } from './provider.ts';

export function choose(providers: Provider[], env: NodeJS.ProcessEnv): { provider?: Provider; obstacles: string[] } {
  const obstacles = [];
  for (const provider of providers) {
    const { name, leavesOut } = provider;
    const isRefused = leavesOut && env.CI === 'true' && env.E2E_ACCEPT !== name;
    const obstacle =
      provider.obstacle() ?? (isRefused && `it leaves out ${leavesOut}; set E2E_ACCEPT=${name} to accept that`);
    if (!obstacle) return { provider, obstacles };
    obstacles.push(`${name}: ${obstacle}`);
  }
  return { obstacles };
}
