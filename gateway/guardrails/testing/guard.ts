import { onTestFinished } from 'vitest';
import { silent, table, workspace } from '../../../guardrails-sidecar/testing/tables.ts';
import type { ServerRoute } from '../../../routes/table.ts';
import { Guard } from '../guard.ts';
import type { Check } from '../verdicts.ts';

export function testGuard(port: number, routes: ServerRoute[]): Guard {
  const guard = new Guard({ sidecar: `127.0.0.1:${port}`, log: silent });
  onTestFinished(() => guard.close());
  guard.update(table(...routes));
  return guard;
}

export function toolCall(route: ServerRoute, args: unknown = {}): Check {
  return { route, workspace, method: 'tools/call', params: { name: 'open', arguments: args } };
}
