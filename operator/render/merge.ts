// The part of Kubernetes' strategic merge that a pod template needs.

const MERGE_KEYS = new Map([
  ['containers', 'name'],
  ['initContainers', 'name'],
  ['env', 'name'],
  ['volumes', 'name'],
  ['imagePullSecrets', 'name'],
  ['volumeMounts', 'mountPath'],
  ['ports', 'containerPort'],
]);

/** Each of these fields holds one of several alternatives, so a blend of two values would be invalid. */
const REPLACED_WHOLE = new Set([
  'env',
  'volumes',
  'volumeMounts',
  'readinessProbe',
  'livenessProbe',
  'startupProbe',
  'preStop',
]);

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function mergeLists(base: unknown[], patch: unknown[], field: string, key: string): unknown[] {
  const identity = (entry: unknown): unknown => (isFields(entry) ? entry[key] : entry);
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
  if (!isFields(patch) || !isFields(base) || REPLACED_WHOLE.has(field)) return patch;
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
