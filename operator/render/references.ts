// Finds every Secret and ConfigMap that a pod reads.
import type { V1Container, V1KeyToPath, V1PodSpec, V1Volume } from '@kubernetes/client-node';

export interface Reference {
  kind: 'Secret' | 'ConfigMap';
  name: string;
  /** Absent when the pod reads every key. */
  keys?: string[];
  optional?: boolean;
}

interface Selector {
  name?: string;
  key?: string;
  items?: V1KeyToPath[];
  optional?: boolean;
}

function reference(kind: Reference['kind'], selector: Selector | undefined): Reference[] {
  if (!selector?.name) return [];
  const { name, key, items, optional } = selector;
  const keys = key ? [key] : items?.map((item) => item.key);
  return [{ kind, name, keys: keys?.length ? keys : undefined, optional }];
}

const either = (secret?: Selector, configMap?: Selector): Reference[] => [
  ...reference('Secret', secret),
  ...reference('ConfigMap', configMap),
];

const ofContainer = ({ env = [], envFrom = [] }: V1Container): Reference[] => [
  ...env.flatMap(({ valueFrom }) => either(valueFrom?.secretKeyRef, valueFrom?.configMapKeyRef)),
  ...envFrom.flatMap(({ secretRef, configMapRef }) => either(secretRef, configMapRef)),
];

const ofVolume = ({ secret, configMap, projected }: V1Volume): Reference[] => [
  ...either(secret && { name: secret.secretName, items: secret.items, optional: secret.optional }, configMap),
  ...(projected?.sources ?? []).flatMap((source) => either(source.secret, source.configMap)),
];

export function referencesOf({ containers, initContainers = [], volumes = [] }: V1PodSpec): Reference[] {
  return [...[...initContainers, ...containers].flatMap(ofContainer), ...volumes.flatMap(ofVolume)];
}
