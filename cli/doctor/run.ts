// `cortex doctor`: checks a cluster before or after an install, and says what to change.
import type { KubeClient } from '../../kube/client.ts';
import { asError, KubeError } from '../../kube/objects.ts';
import { TYPES, type DataObject, type Deployment } from '../../operator/cluster/kinds.ts';
import { parseSettings, SETTINGS_NAME, settingsSchema } from '../../operator/install/settings.ts';
import { OPERATOR_NAME } from '../../operator/render/pod.ts';
import { inCluster, type Scope } from '../cluster/resources.ts';
import { visible } from '../terminal.ts';
import { unknown, type Check, type Subject, type Verdict } from './check.ts';
import { checkApiPort, checkCrds, checkStorage, checkVersion } from './cluster.ts';
import { checkGateway, checkNamespace, checkOperator, checkSettings } from './install.ts';
import { checkPolicies } from './probe.ts';
import { checkRoute } from './route.ts';

export interface DoctorOptions extends Scope {
  image?: string;
  probe: boolean;
  output: 'text' | 'json';
}

type Finding = Verdict & { check: string };

async function subjectIn(client: KubeClient): Promise<Subject> {
  const [operator, configMap] = await Promise.all([
    client.get<Deployment>(TYPES.Deployment, OPERATOR_NAME),
    client.get<DataObject>(TYPES.ConfigMap, SETTINGS_NAME),
  ]).catch((error: unknown) => {
    throw new Error(`namespace ${client.namespace} cannot be read: ${asError(error).message}`, { cause: error });
  });
  const parsed = parseSettings(configMap?.data);
  if (parsed.ok) return { client, operator, settings: parsed.value };
  return { client, operator, settings: settingsSchema.parse({}), settingsFault: parsed.message };
}

function checksFor({ operator, settingsFault }: Subject, options: DoctorOptions): Record<string, Check> {
  const withSettings = (check: Check): Check =>
    settingsFault === undefined ? check : async () => unknown('it depends on the settings, which are not valid');
  return {
    Kubernetes: checkVersion,
    'API server': withSettings(checkApiPort),
    CRDs: checkCrds,
    Storage: checkStorage,
    Namespace: checkNamespace,
    ...(operator && { Settings: checkSettings, Operator: checkOperator, Gateway: checkGateway }),
    Ingress: withSettings(checkRoute),
    NetworkPolicy: async (subject) =>
      options.probe ? checkPolicies(subject, options.image) : unknown('not tried, because of --no-probe'),
  };
}

/** A check that the API server refuses leaves the others to be made. */
function refused(error: unknown): Verdict {
  if (!(error instanceof KubeError)) throw error;
  return unknown(error.message, error.status === 403 ? 'Have someone who may do that run this command.' : undefined);
}

function lines({ check, state, message, advice }: Finding): string {
  const head = `${state.padEnd(9)}${check.padEnd(15)}`;
  return visible(
    head +
      [message, advice]
        .filter(Boolean)
        .join('\n')
        .replaceAll('\n', `\n${' '.repeat(head.length)}`),
  );
}

function summary(findings: Finding[]): string {
  const count = (state: Verdict['state']): number => findings.filter((one) => one.state === state).length;
  return `Faults: ${count('fault')}. Warnings: ${count('warning')}. Not checked: ${count('unknown')}.`;
}

async function examine(client: KubeClient, options: DoctorOptions): Promise<void> {
  const subject = await subjectIn(client);
  const [isText, installed] = [options.output === 'text', subject.operator !== undefined];
  if (isText) console.log(`Cortex is ${installed ? '' : 'not '}installed in namespace ${client.namespace}.\n`);
  const findings: Finding[] = [];
  for (const [check, run] of Object.entries(checksFor(subject, options))) {
    const finding = { check, ...(await run(subject).catch(refused)) };
    findings.push(finding);
    if (isText) console.log(lines(finding));
  }
  const healthy = findings.every(({ state }) => state !== 'fault');
  const report = { namespace: client.namespace, installed, healthy, findings };
  console.log(isText ? `\n${summary(findings)}` : JSON.stringify(report, null, 2));
  if (!healthy) process.exitCode = 1;
}

export const runDoctor = (options: DoctorOptions): Promise<void> =>
  inCluster(options, (client) => examine(client, options));
