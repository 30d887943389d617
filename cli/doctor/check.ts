// What each check of `cortex doctor` is given, and what it answers.
import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject, ResourceType } from '../../kube/objects.ts';
import type { Deployment } from '../../operator/cluster/kinds.ts';
import type { Settings } from '../../operator/install/settings.ts';

export interface Subject {
  client: KubeClient;
  /** Absent before an install. */
  operator?: Deployment;
  settings: Settings;
  /** What is wrong with the settings, in which case `settings` holds the defaults. */
  settingsFault?: string;
}

export interface Verdict {
  /** `unknown` means that the check could not be made. Only `fault` fails the command. */
  state: 'ok' | 'warning' | 'fault' | 'unknown';
  message: string;
  /** What to change. */
  advice?: string;
}

export type Check = (subject: Subject) => Promise<Verdict>;

export const ok = (message: string): Verdict => ({ state: 'ok', message });
export const warning = (message: string, advice: string): Verdict => ({ state: 'warning', message, advice });
export const fault = (message: string, advice: string): Verdict => ({ state: 'fault', message, advice });
export const unknown = (message: string, advice?: string): Verdict => ({ state: 'unknown', message, advice });

/** A kind that has no namespace, or the objects of a kind in every namespace. */
export const everywhere = (type: ResourceType): ResourceType => ({ ...type, clusterWide: true });

export const NAMESPACES = everywhere({ apiVersion: 'v1', plural: 'namespaces' });
export const POD_SECURITY = 'pod-security.kubernetes.io/enforce';

export const isDefaultClass = ({ metadata }: KubeObject, kind: 'storageclass' | 'ingressclass'): boolean =>
  metadata.annotations?.[`${kind}.kubernetes.io/is-default-class`] === 'true';

/** The first few of a list that may be long. */
export function some(names: string[]): string {
  const more = names.length > 3 ? ` and ${names.length - 3} more` : '';
  return names.slice(0, 3).join(', ') + more;
}

export const namesOf = (objects: KubeObject[]): string => some(objects.map(({ metadata }) => metadata.name));
