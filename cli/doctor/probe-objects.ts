// The pods and policies of the NetworkPolicy probe. A target listens on three ports, and a caller tries them all.
import type { V1PodSpec } from '@kubernetes/client-node';
import type { Manifest } from '../../kube/objects.ts';
import { TYPES } from '../../operator/cluster/kinds.ts';
import { RESTRICTED } from '../../operator/render/pod.ts';

/** Both policies allow `open`. Only the target's denies `ingress`, and only the caller's denies `egress`. */
const PORTS = { open: 7000, ingress: 7001, egress: 7002 };
export type Reached = Record<keyof typeof PORTS, boolean>;

export type Role = 'target' | 'caller';
export type ProbeObject = Manifest & { kind: 'Pod' | 'NetworkPolicy'; spec: object };

export interface Probe {
  id: string;
  image: string;
  /** What lets a pod of the install be pulled and scheduled. */
  placement: Pick<V1PodSpec, 'imagePullSecrets' | 'nodeSelector' | 'tolerations'>;
}

/** `open` listens last, so that whoever reaches it would have reached the others too. */
const TARGET = `
for (const port of [${PORTS.ingress}, ${PORTS.egress}, ${PORTS.open}]) {
  await new Promise((listening) => net.createServer((socket) => socket.destroy()).listen(port, listening));
}`;

/** A plugin may take some seconds to apply a policy to a new pod, so only what lasts is reported. */
const CALLER = `
const reaches = (port) => new Promise((resolve) => {
  const socket = net.connect({ host: process.env.TARGET, port, timeout: 2000 });
  for (const event of ['connect', 'timeout', 'error']) socket.on(event, () => (resolve(event === 'connect'), socket.destroy()));
});
let reached;
for (const deadline = Date.now() + 15000; Date.now() < deadline; await new Promise((next) => setTimeout(next, 300))) {
  const open = await reaches(${PORTS.open});
  const [ingress, egress] = await Promise.all([reaches(${PORTS.ingress}), reaches(${PORTS.egress})]);
  reached = { open: open && (await reaches(${PORTS.open})), ingress, egress };
  if (reached.open && !ingress && !egress) break;
}
fs.writeFileSync('/dev/termination-log', JSON.stringify(reached));`;

const nameOf = ({ id }: Probe, role: Role): string => `cortex-doctor-${id}-${role}`;
const labelsOf = ({ id }: Probe, role: Role): Record<string, string> => ({ 'cortex.dev/doctor': `${id}-${role}` });

export function probePolicy(probe: Probe, role: Role): ProbeObject {
  const other = [{ podSelector: { matchLabels: labelsOf(probe, role === 'target' ? 'caller' : 'target') } }];
  const rules =
    role === 'target'
      ? { ingress: [{ from: other, ports: [{ port: PORTS.open }, { port: PORTS.egress }] }] }
      : { egress: [{ to: other, ports: [{ port: PORTS.open }, { port: PORTS.ingress }] }] };
  return {
    apiVersion: TYPES.NetworkPolicy.apiVersion,
    kind: 'NetworkPolicy',
    metadata: { name: nameOf(probe, role) },
    spec: { podSelector: { matchLabels: labelsOf(probe, role) }, policyTypes: ['Ingress', 'Egress'], ...rules },
  };
}

/** With a target's address, it is the caller. */
export function probePod(probe: Probe, { target, runAsUser }: { target?: string; runAsUser?: number }): ProbeObject {
  const role = target ? 'caller' : 'target';
  const program = `import fs from 'node:fs';\nimport net from 'node:net';${target ? CALLER : TARGET}`;
  const spec: V1PodSpec = {
    ...probe.placement,
    restartPolicy: 'Never',
    // The pod ends by itself even if this command is killed.
    activeDeadlineSeconds: 300,
    terminationGracePeriodSeconds: 0,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    securityContext: { runAsNonRoot: true, runAsUser, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [
      {
        name: role,
        image: probe.image,
        command: ['node', '--input-type=module', '--eval', program],
        env: target ? [{ name: 'TARGET', value: target }] : undefined,
        resources: { requests: { cpu: '50m', memory: '64Mi' }, limits: { cpu: '1', memory: '128Mi' } },
        securityContext: RESTRICTED,
        terminationMessagePolicy: 'FallbackToLogsOnError',
      },
    ],
  };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: nameOf(probe, role), labels: labelsOf(probe, role) },
    spec,
  };
}
