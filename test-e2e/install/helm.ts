// Helm and `cortex doctor`, as a user runs them.
import { join } from 'node:path';
import { expect, type TestContext } from 'vitest';
import { CHART, hasChartPrograms, PATH } from '../../scripts/chart/programs.ts';
import { output } from '../harness/command.ts';
import { published } from '../harness/environment.ts';
import type { Stored } from '../harness/index.ts';
import { repository } from '../harness/paths.ts';

export const needsHelm = ({ skip }: TestContext) => skip(!hasChartPrograms, 'it needs Helm');

/** With no kubeconfig, the cluster is the one that `test-e2e/run` started. */
export function helmIn(namespace: string, kubeconfig = published('E2E_KUBECONFIG')) {
  const env = { PATH, KUBECONFIG: kubeconfig };
  const helm = (args: string[], input?: string) =>
    output('helm', [...args, `--namespace=${namespace}`], { env, input });
  const release =
    (verb: string) =>
    (values: object, flags: string[] = [], chart = CHART) =>
      helm([verb, 'cortex', chart, '--values=-', ...flags], JSON.stringify(values));
  return {
    install: release('install'),
    upgrade: release('upgrade'),
    uninstall: () => helm(['uninstall', 'cortex', '--wait']),
  };
}

/** Resolves to each finding by its check's name, and to the exit status. */
export async function doctor(flags: string[], kubeconfig = published('E2E_KUBECONFIG')): Promise<Stored> {
  const command = [process.execPath, join(repository, 'dist/cortex.js'), 'doctor', '--output=json', ...flags];
  const text = await output('sh', ['-c', '"$@" 2>&1; echo $?', '-', ...command], { env: { KUBECONFIG: kubeconfig } });
  const [, report, status] = /^(\{.*\})\n(\d+)\n$/s.exec(text) ?? [];
  if (!report) throw new Error(text);
  const findings = JSON.parse(report).findings.map(({ check, ...verdict }: Stored) => [check, verdict]);
  return { ...Object.fromEntries(findings), status: Number(status) };
}

export const verdict = (state: string, ...[message, advice]: RegExp[]) => ({
  state,
  ...(message && { message: expect.stringMatching(message) }),
  ...(advice && { advice: expect.stringMatching(advice) }),
});
