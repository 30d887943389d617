// Secrets, ConfigMaps and variables under `cortex dev`, resolved as a kubelet would.
import type { EnvSource, EnvVar } from '../../crds/pod.ts';
import { problem, resolved, type Resolved } from '../../routes/problem.ts';
import type { Resources } from '../files/read.ts';
import { lookUp, type SavedKeys } from '../saved-keys.ts';

type Store = 'Secret' | 'ConfigMap';
type Variables = Record<string, string>;

/** `$(NAME)` is a variable if there is one, and `$$` is a dollar sign. */
export function expand(text: string, variables: Variables): string {
  return text.replaceAll(/\$\$|\$\(([^()]*)\)/g, (whole, name?: string) => {
    if (name === undefined) return '$';
    return Object.hasOwn(variables, name) ? (variables[name] as string) : whole;
  });
}

export class Values {
  readonly #stores: Record<Store, Map<string, Map<string, string>>>;
  readonly #saved: SavedKeys;

  constructor({ secrets, configMaps }: Resources, saved: SavedKeys) {
    this.#saved = saved;
    const decode = ([key, value]: [string, string]): [string, string] => [key, Buffer.from(value, 'base64').toString()];
    this.#stores = {
      Secret: new Map(
        secrets.map(({ resource: { metadata, data = {}, stringData = {} } }) => [
          metadata.name,
          new Map([...Object.entries(data).map(decode), ...Object.entries(stringData)]),
        ]),
      ),
      ConfigMap: new Map(
        configMaps.map(({ resource }) => [resource.metadata.name, new Map(Object.entries(resource.data ?? {}))]),
      ),
    };
  }

  /** Reads from the files alone, whereas `read` falls back on the saved keys and the environment. */
  stored(store: Store, name: string, key: string): string | undefined {
    return this.#stores[store].get(name)?.get(key);
  }

  read(store: Store, { name, key }: { name: string; key: string }): Resolved<string> {
    const value = this.stored(store, name, key) ?? (store === 'Secret' ? lookUp(this.#saved, name, key) : undefined);
    if (value !== undefined) return resolved(value);
    const absence = this.#stores[store].has(name) ? `has no key "${key}"` : 'is not among the files';
    const unset = store === 'Secret' ? `, and $${key} is not set` : '';
    return problem(`${store}Missing`, `${store} "${name}" ${absence}${unset}`);
  }

  variables({ env = [], envFrom = [] }: { env?: EnvVar[]; envFrom?: EnvSource[] }): Resolved<Variables> {
    const variables: Variables = {};
    for (const source of envFrom) {
      const whole = this.#whole(source);
      if (!whole.ok) return whole;
      for (const [key, value] of whole.value) variables[(source.prefix ?? '') + key] = value;
    }
    for (const variable of env) {
      const one = this.#one(variable, variables);
      if (!one.ok) return one;
      if (one.value !== undefined) variables[variable.name] = one.value;
    }
    return resolved(variables);
  }

  /** The values that `variables` takes from Secrets. */
  secrets({ env = [], envFrom = [] }: { env?: EnvVar[]; envFrom?: EnvSource[] }): string[] {
    const sources = {
      env: env.filter(({ valueFrom }) => valueFrom?.secretKeyRef),
      envFrom: envFrom.filter(({ secretRef }) => secretRef),
    };
    const variables = this.variables(sources);
    return variables.ok ? Object.values(variables.value) : [];
  }

  #whole({ secretRef, configMapRef }: EnvSource): Resolved<Map<string, string>> {
    const [store, { name = '', optional = false } = {}] = secretRef
      ? (['Secret', secretRef] as const)
      : (['ConfigMap', configMapRef] as const);
    const found = this.#stores[store].get(name) ?? (optional ? new Map<string, string>() : undefined);
    return found ? resolved(found) : problem(`${store}Missing`, `${store} "${name}" is not among the files`);
  }

  #one({ name, value = '', valueFrom }: EnvVar, earlier: Variables): Resolved<string | undefined> {
    if (!valueFrom) return resolved(expand(value, earlier));
    const selector = valueFrom.secretKeyRef ?? valueFrom.configMapKeyRef;
    if (!selector) return problem('NeedsCluster', `needs a cluster: ${name} comes from a field of its pod`);
    const read = this.read(valueFrom.secretKeyRef ? 'Secret' : 'ConfigMap', selector);
    return read.ok || !selector.optional ? read : resolved(undefined);
  }
}
