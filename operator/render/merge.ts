// The part of Kubernetes' strategic merge that a pod template needs.
import { isObject } from '../../json/exact.ts';

const MERGE_KEYS = new Map([
  ...['containers', 'initContainers', 'env', 'volumes', 'imagePullSecrets'].map((list) => [list, 'name'] as const),
  ['volumeMounts', 'mountPath'],
  ['ports', 'containerPort'],
  ['hostAliases', 'ip'],
]);

/** Each of these fields holds one of several alternatives, so a blend of two values would be invalid. */
const REPLACED_WHOLE = /^(env|volumes|volumeMounts|(readiness|liveness|startup)Probe|preStop)$/;

function mergeLists(base: unknown[], patch: unknown[], field: string, key: string): unknown[] {
  const identity = (entry: unknown): unknown => (isObject(entry) ? entry[key] : entry);
  const merged = base.map((entry) => {
    const over = patch.find((other) => identity(other) === identity(entry));
    return over === undefined ? entry : mergeValue(entry, over, field);
  });
  return [...merged, ...patch.filter((entry) => !base.some((other) => identity(other) === identity(entry)))];
}

function mergeValue(base: unknown, patch: unknown, field: string): unknown {
  if (patch === undefined) return base;
  const key = MERGE_KEYS.get(field);
  if (key && Array.isArray(base) && Array.isArray(patch)) return mergeLists(base, patch, field, key);
  if (!isObject(patch) || !isObject(base) || REPLACED_WHOLE.test(field)) return patch;
  const fields = new Map(Object.entries(base));
  for (const [name, value] of Object.entries(patch)) {
    if (value === null) fields.delete(name);
    else fields.set(name, mergeValue(fields.get(name), value, name));
  }
  return Object.fromEntries(fields);
}

/** Objects merge by field and named lists by entry; `null` removes a field; anything else is replaced. */
export function mergeOver<T extends object>(base: T, patch: object): T {
  return mergeValue(base, patch, '') as T;
}
