// Holds back an HTTP server's SIGTERM until its calls have ended, since most servers have no handler for it.
// The gateway closes its connections to an ending pod once nothing is in flight on them, so the hook waits for that.
import type { V1ResourceRequirements } from '@kubernetes/client-node';
import { durationMs } from '../../../crds/duration.ts';
import { listenerOf, type McpServerSpec } from '../../../crds/mcp-server.ts';
import type { PodTemplate } from '../../cluster/kinds.ts';
import type { Install } from '../../install/configuration.ts';
import { mergeOver } from '../merge.ts';
import { FOLDER, INJECTOR, LOADER, withAdapterFiles } from './adapter.ts';
import { parseQuantity } from './resources.ts';

/** An ending pod keeps serving this long, because the gateway learns of the end a moment after the kubelet does. */
export const PRE_STOP_SECONDS = 3;
const INJECTOR_MEMORY = '64Mi';

/** A shell's script, because it runs within the server's memory limit, which may leave no room for Node. */
export function drainScript(port: number, seconds: number, sleep: string): string {
  const established = `*:${port.toString(16).toUpperCase().padStart(4, '0')}/01`;
  return [
    'connected() {',
    '  for table in /proc/net/tcp /proc/net/tcp6; do',
    `    while read -r _ own _ state _; do case $own/$state in ${established}) return 0;; esac; done <$table`,
    '  done',
    '  return 1',
    '}',
    `${sleep} ${PRE_STOP_SECONDS}`,
    `left=${seconds}`,
    `while [ $left -gt 0 ] && connected; do ${sleep} 1; left=$((left - 1)); done`,
  ].join('\n');
}

/** The init container runs Node, which a very small server's limit would not hold. */
const roomToInject = ({ limits }: V1ResourceRequirements = {}): object | undefined =>
  parseQuantity(limits?.memory) < parseQuantity(INJECTOR_MEMORY) ? { limits: { memory: INJECTOR_MEMORY } } : undefined;

export function withDrain(pod: PodTemplate, spec: McpServerSpec, install: Install): PodTemplate {
  const [{ name, resources } = { name: '' }] = pod.spec.containers;
  const seconds = Math.ceil(durationMs(spec.timeout) / 1000);
  const script = drainScript(listenerOf(spec).port, seconds, [...LOADER, `${FOLDER}/sleep`].join(' '));
  const preStop = { exec: { command: [...LOADER, `${FOLDER}/sh`, '-c', script] } };
  const inject = { name: INJECTOR, args: ['inject', '--shell', FOLDER], resources: roomToInject(resources) };
  return mergeOver(withAdapterFiles(pod, install), {
    spec: { initContainers: [inject], containers: [{ name, lifecycle: { preStop } }] },
  });
}
