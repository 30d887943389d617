// Checks one install: its namespace, its settings, the operator's lease and the gateway's pods.
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../../kube/objects.ts';
import { TYPES, type Deployment, type Pod } from '../../operator/cluster/kinds.ts';
import { SETTINGS_NAME } from '../../operator/install/settings.ts';
import { LABEL } from '../../operator/render/labels.ts';
import { OPERATOR_NAME } from '../../operator/render/pod.ts';
import { GATEWAY } from '../../routes/state.ts';
import { readLease } from '../cluster/operator.ts';
import { fault, namesOf, NAMESPACES, ok, POD_SECURITY, warning, type Check } from './check.ts';

/** A standby takes over a dead leader's lease after 15 s. */
const RENEWAL_MS = 20_000;

export const checkNamespace: Check = async ({ client, operator }) => {
  const name = client.namespace;
  const namespace = await client.get<KubeObject>(NAMESPACES, name);
  if (!namespace) return ok(`${name} does not exist yet`);
  const { items: others } = await client.list<Pod>(TYPES.Pod, { labelSelector: `!${LABEL.component}` });
  if (!operator && others.length > 0) {
    const message = `an install would deny all traffic of the pods in ${name}: ${namesOf(others)}`;
    return warning(message, 'Give Cortex a namespace of its own, or give those pods NetworkPolicies.');
  }
  if (namespace.metadata.labels?.[POD_SECURITY] === 'restricted') return ok(`${name} admits only restricted pods`);
  return warning(
    `${name} does not enforce the restricted level, so a server could ask for more rights`,
    `Run \`kubectl label --overwrite namespace ${name} ${POD_SECURITY}=restricted\`.`,
  );
};

export const checkSettings: Check = async ({ settingsFault }) =>
  settingsFault === undefined
    ? ok('valid')
    : fault(settingsFault, `Correct the ConfigMap ${SETTINGS_NAME}. Until then the operator ignores all of it.`);

const inspect = (namespace: string, component: string): string =>
  `Run \`kubectl -n ${namespace} describe pods -l ${LABEL.component}=${component}\`, and then \`logs\` in place of \`describe pods\`.`;

/** It waits for a renewal, since this machine's clock need not agree with the operator's. */
export const checkOperator: Check = async ({ client, operator }) => {
  const effect = 'so no change takes effect and every status is stale';
  if (operator?.spec.replicas === 0) {
    const advice = `Run \`kubectl -n ${client.namespace} scale deployment/${OPERATOR_NAME} --replicas=1\`.`;
    return fault(`it is scaled to zero, ${effect}`, advice);
  }
  const first = await readLease(client);
  for (const deadline = performance.now() + RENEWAL_MS; performance.now() < deadline; await sleep(500)) {
    const { holderIdentity, renewTime } = await readLease(client);
    if (holderIdentity && renewTime !== first.renewTime) return ok(`${holderIdentity} is renewing the lease`);
  }
  const message = first.renewTime
    ? `nobody has renewed the lease since ${first.renewTime}`
    : 'nobody has taken the lease';
  return fault(`${message}, ${effect}`, inspect(client.namespace, 'operator'));
};

export const checkGateway: Check = async ({ client }) => {
  const deployment = await client.get<Deployment>(TYPES.Deployment, GATEWAY.service);
  if (!deployment) return fault(`there is no Deployment ${GATEWAY.service}`, 'Apply the install again.');
  const [ready, wanted] = [deployment.status?.readyReplicas ?? 0, deployment.spec.replicas ?? 1];
  const message = `${ready} of ${wanted} pods are ready`;
  if (ready > 0 && ready >= wanted) return ok(message);
  return (ready === 0 ? fault : warning)(message, inspect(client.namespace, 'gateway'));
};
