// Pure: from a server, or an instance of one, to its route and its children. `cortex validate` and `render` use it too.
import { clusterTarget, compileServer, routeName, type Served } from '../../routes/compile.ts';
import { resolved, type Resolved } from '../../routes/problem.ts';
import type { Child } from '../cluster/kinds.ts';
import type { ReferenceReader } from '../cluster/references.ts';
import type { TableEntry } from '../install/route-table.ts';
import type { Install } from '../render/install.ts';
import { renderServer } from '../render/server/server.ts';
import type { SleepPhase } from './sleep.ts';

export interface ServerInputs {
  install: Install;
  reader: Pick<ReferenceReader, 'readSecret' | 'fingerprint'>;
  phase: SleepPhase;
  hasDeployment: boolean;
}

export interface ServerPlan {
  route: Resolved<TableEntry>;
  children: Resolved<Child[]>;
}

export const routeKey = (server: Served): string => `McpServer/${routeName(server)}`;

export function planServer(server: Served, { install, reader, phase, hasDeployment }: ServerInputs): ServerPlan {
  const { readSecret, fingerprint } = reader;
  const compiled = compileServer(server, { target: clusterTarget(server), key: install.key, readSecret });
  if (!compiled.ok) return { route: compiled, children: compiled };
  const asleep = phase === 'awake' ? undefined : true;
  const scaledToZero = phase === 'asleep';
  // An instance has a route at once, but gets its objects only when it is first called.
  const neverCalled = scaledToZero && server.workspace !== undefined && !hasDeployment;
  return {
    route: resolved({ server: { ...compiled.value, asleep }, host: server.spec.host }),
    children: neverCalled ? resolved([]) : renderServer(server, install, { fingerprint, scaledToZero }),
  };
}
