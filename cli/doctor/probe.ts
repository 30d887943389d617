// Finds out whether NetworkPolicy is enforced, by trying it. The API server stores a policy either way, and tells nobody.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { KubeClient } from '../../kube/client.ts';
import { hasStatus, type Manifest } from '../../kube/objects.ts';
import { TYPES, type Pod } from '../../operator/cluster/kinds.ts';
import { fault, NAMESPACES, ok, POD_SECURITY, unknown, type Subject, type Verdict } from './check.ts';
import { probePod, probePolicy, type Probe, type ProbeObject, type Reached } from './probe-objects.ts';

/** Long enough to pull an image. */
const POD_WAIT_MS = 120_000;
const USER = 65532;
const HOPELESS = /^(ImagePullBackOff|InvalidImageName|ErrImageNeverPull|CreateContainer(Config)?Error)$/;

class PodFailure extends Error {}

/** One run in one namespace. Disposing of it deletes all that it made, also after Ctrl-C. */
class Trial implements AsyncDisposable {
  readonly #cleanup = new AsyncDisposableStack();
  readonly #probe: Probe;
  readonly #interrupted = new AbortController();
  #client: KubeClient;

  constructor(client: KubeClient, probe: Probe) {
    this.#client = client;
    this.#probe = probe;
    const interrupt = (): void => this.#interrupted.abort();
    for (const signal of ['SIGINT', 'SIGTERM']) {
      process.once(signal, interrupt);
      this.#cleanup.defer(() => void process.off(signal, interrupt));
    }
  }

  async moveToOwnNamespace(): Promise<void> {
    const name = `cortex-doctor-${this.#probe.id}`;
    const client = this.#cleanup.adopt(new KubeClient({ namespace: name }), (one) => one.close());
    const namespace = {
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name, labels: { [POD_SECURITY]: 'restricted' } },
    };
    const { metadata } = await client.create<Manifest>(NAMESPACES, namespace);
    this.#cleanup.defer(() => client.delete(NAMESPACES, metadata));
    this.#client = client;
    // The API server refuses a pod until a controller has made this account.
    const accounts = { apiVersion: 'v1', plural: 'serviceaccounts' };
    for (let tries = 0; tries < 40 && !(await client.get(accounts, 'default')); tries++) await this.#pause();
  }

  async run(): Promise<Reached> {
    for (const role of ['target', 'caller'] as const) await this.#create(probePolicy(this.#probe, role));
    const target = await this.#runPod(undefined, ({ status }) => status.phase === 'Running' && status.podIP);
    const report = await this.#runPod(
      target,
      ({ status }) => status.phase === 'Succeeded' && status.containerStatuses?.[0]?.state?.terminated?.message,
    );
    return JSON.parse(report) as Reached;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#cleanup.disposeAsync();
  }

  #pause(): Promise<void> {
    return sleep(250, undefined, { signal: this.#interrupted.signal });
  }

  async #create(object: ProbeObject): Promise<string> {
    const [client, type] = [this.#client, TYPES[object.kind]];
    const { metadata } = await client.create(type, object);
    this.#cleanup.defer(() => client.delete(type, metadata));
    return metadata.name;
  }

  async #runPod(target: string | undefined, result: (pod: Pod) => string | false | undefined): Promise<string> {
    // Node's image runs as root unless a user is named, and OpenShift refuses any user but the one that it assigns.
    const name = await this.#create(probePod(this.#probe, { target, runAsUser: USER })).catch((error: unknown) => {
      if (!hasStatus(error, 403) || !error.message.includes('runAsUser')) throw error;
      return this.#create(probePod(this.#probe, { target }));
    });
    for (const deadline = performance.now() + POD_WAIT_MS; ; await this.#pause()) {
      const pod = await this.#client.get<Pod>(TYPES.Pod, name);
      if (!pod) throw new PodFailure('it was deleted');
      const value = result(pod);
      if (value) return value;
      const { reason, message } = obstacleOf(pod);
      const isOver = pod.status.phase === 'Failed' || HOPELESS.test(reason ?? '') || performance.now() > deadline;
      if (isOver) throw new PodFailure([reason ?? pod.status.phase, message].filter(Boolean).join(': '));
    }
  }
}

function obstacleOf({ status }: Pod): { reason?: string; message?: string } {
  const state = status.containerStatuses?.[0]?.state;
  return state?.waiting ?? state?.terminated ?? status.conditions?.find((one) => one.status === 'False') ?? status;
}

function verdictOn({ open, ingress, egress }: Reached): Verdict {
  const passed = Object.entries({ ingress, egress }).flatMap(([direction, reached]) => (reached ? direction : []));
  if (passed.length > 0) {
    return fault(
      `not enforced for ${passed.join(' or ')}: a pod made a connection that a policy denies`,
      "Switch on NetworkPolicy in the cluster's network plugin, or install one that has it. If it is on, remove the policy that allows all traffic in this namespace.",
    );
  }
  if (open) return ok('enforced for ingress and egress');
  return fault(
    'a pod could not make a connection that its policies allow',
    "Check the network plugin, and any cluster-wide policy that denies traffic between this namespace's pods.",
  );
}

export async function checkPolicies(subject: Subject, image: string | undefined): Promise<Verdict> {
  const { client, operator, settings } = subject;
  const { containers, imagePullSecrets, nodeSelector, tolerations } = operator?.spec.template.spec ?? {};
  const probe = {
    id: randomBytes(3).toString('hex'),
    image: image ?? containers?.find(({ name }) => name === 'operator')?.image ?? settings.nodeImage,
    placement: { imagePullSecrets, nodeSelector, tolerations },
  };
  await using trial = new Trial(client, probe);
  if (!operator && !(await client.get(NAMESPACES, client.namespace))) await trial.moveToOwnNamespace();
  try {
    return verdictOn(await trial.run());
  } catch (error) {
    if (!(error instanceof PodFailure)) throw error;
    return unknown(
      `the probe's pod did not run: ${error.message}`,
      'If the image is the cause, pass --image with one that has Node.js.',
    );
  }
}
