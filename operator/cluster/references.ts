// Reads Secrets and ConfigMaps for a resource, and remembers which resource read which object.
import { hash } from 'node:crypto';
import type { ReadSecret } from '../../routes/compile.ts';
import { problem, resolved, type Resolved } from '../../routes/problem.ts';
import { TABLE_SECRET } from '../../routes/table.ts';
import { STORE_KEY } from '../../store/objects.ts';
import type { DataObject } from './kinds.ts';
import { quote, type Quote } from '../status/mask.ts';
import { Index } from './index.ts';
import type { ReadFiles } from '../render/workspace/bundle.ts';
import type { Reference } from '../render/references.ts';
import { base64, fromBase64 } from '../render/secret.ts';

/** This many old values are still masked, because a terminating pod may print a value from before a rotation. */
const EARLIER_VALUES = 32;

/** The cluster's caches, or the files of `cortex validate`. */
interface Stores {
  children: Record<Reference['kind'], { get(name: string): DataObject | undefined }>;
}

export const OWN_SECRETS: string[] = [TABLE_SECRET.name, STORE_KEY.name];

export interface ReferenceReader {
  readSecret: ReadSecret;
  readFiles: ReadFiles;
  /** Covers only the keys that are read, so that a change to another key rolls nothing. */
  fingerprint: (references: Reference[]) => Resolved<string>;
  /** Masks the values that have been read. */
  quote: Quote;
}

export class References {
  readonly #stores: Stores;
  readonly #reads = new Index();
  readonly #secrets = new Map<string, Set<string>>();

  constructor(stores: Stores) {
    this.#stores = stores;
  }

  /** The keys of the resources that read, or tried to read, the object with this key. */
  readersOf(source: string): string[] {
    return this.#reads.names(source);
  }

  forget(resource: string): void {
    this.#reads.delete(resource);
    this.#secrets.delete(resource);
  }

  /** Forgets what the resource has read so far, and returns a reader that records its reads anew. */
  reader(resource: string): ReferenceReader {
    const earlier = [...(this.#secrets.get(resource) ?? [])];
    const current = new Set<string>();
    this.#reads.delete(resource);

    const read = (reference: Reference): Resolved<[string, string][]> => {
      this.#reads.add(resource, `${reference.kind}/${reference.name}`);
      const entries = this.#entries(reference);
      if (!entries.ok || reference.kind !== 'Secret') return entries;
      for (const [, value] of entries.value) current.add(fromBase64(value));
      const kept = earlier.filter((value) => !current.has(value)).slice(-EARLIER_VALUES);
      this.#secrets.set(resource, new Set([...kept, ...current]));
      return entries;
    };

    return {
      readFiles: (reference) => {
        const entries = read(reference);
        if (!entries.ok || reference.kind === 'Secret') return entries;
        const binary = this.#stores.children.ConfigMap.get(reference.name)?.binaryData ?? {};
        return resolved(entries.value.map(([key, value]) => [key, Object.hasOwn(binary, key) ? value : base64(value)]));
      },
      readSecret: ({ name, key }) => {
        const entries = read({ kind: 'Secret', name, keys: [key] });
        return entries.ok ? resolved(fromBase64(entries.value[0]?.[1] ?? '')) : entries;
      },
      fingerprint: (references) => {
        const results = references.map(read);
        return results.find((result) => !result.ok) ?? resolved(hash('sha256', JSON.stringify(results)));
      },
      quote: (words) => quote(words, this.#secrets.get(resource) ?? []),
    };
  }

  #entries({ kind, name, keys, optional }: Reference): Resolved<[string, string][]> {
    if (kind === 'Secret' && OWN_SECRETS.includes(name)) {
      return problem('InvalidSpec', `Secret "${name}" is Cortex's own, and no resource may read it`, { value: name });
    }
    const source = this.#stores.children[kind].get(name);
    if (!source) return optional ? resolved([]) : problem(`${kind}Missing`, `${kind} "${name}" does not exist`);
    const values = new Map(Object.entries({ ...source.data, ...source.binaryData }));
    const missing = keys?.find((key) => !values.has(key));
    if (missing !== undefined && !optional) {
      return problem(`${kind}Missing`, `${kind} "${name}" has no key "${missing}"`, { value: missing });
    }
    return resolved([...values].filter(([key]) => keys?.includes(key) ?? true));
  }
}
