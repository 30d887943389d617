// The keys of the Secret that imported servers read, with the values that the configs had for them.
import type { SavedKeys } from '../saved-keys.ts';

export type Reference = { secretKeyRef: { name: string; key: string; optional?: true } };

/** A key stands either for a value that a config spelt out, or for the user's variable of the same name. */
export type Source = { value: string } | { variable: string; isOptional?: boolean };

interface Key {
  value?: string;
  isOptional: boolean;
  uses: Set<string>;
}

export const asKey = (text: string): string => text.replaceAll(/\W/g, '_').replace(/^(?=\d|$)/, '_');

export class Keys {
  readonly secret: string;
  readonly taken = new Map<string, Key>();
  readonly #saved: SavedKeys;
  /** The name of each key's variable, which may have a hyphen, or have been taken as a key already. */
  readonly #variables = new Map<string, string>();

  constructor(secret: string, saved: SavedKeys) {
    this.secret = secret;
    this.#saved = saved;
  }

  /** Two uses share a key only when they have the same value, and so do a use and a key that was saved earlier. */
  refer(source: Source, { wanted, use }: { wanted: string; use: string }): Reference {
    const [value, base] = 'value' in source ? [source.value, asKey(wanted)] : [undefined, asKey(source.variable)];
    let key = base;
    for (let number = 2; !this.#isFreeFor(key, value); number++) key = `${base}_${number}`;
    const isOptional = 'isOptional' in source && source.isOptional === true;
    const entry = this.taken.getOrInsert(key, { value, isOptional, uses: new Set() });
    entry.uses.add(use);
    entry.isOptional &&= isOptional;
    if ('variable' in source) this.#variables.set(key, source.variable);
    return { secretKeyRef: { name: this.secret, key, optional: isOptional || undefined } };
  }

  /** A copy, for a conversion that may be thrown away. */
  trial(): Keys {
    const copy = new Keys(this.secret, this.#saved);
    for (const [name, key] of this.taken) copy.taken.set(name, { ...key, uses: new Set() });
    return copy;
  }

  /** The value of the key's variable in this shell, or as it was saved. */
  variableValue(key: string): string | undefined {
    return (
      process.env[key] ?? process.env[this.#variables.get(key) ?? key] ?? this.#saved.variables[this.secret]?.[key]
    );
  }

  isKnown(key: string): boolean {
    return (this.taken.get(key)?.value ?? this.variableValue(key)) !== undefined;
  }

  /** What was saved before, with the values of these keys. */
  withSaved(keys: Iterable<string>): SavedKeys {
    const saved = structuredClone(this.#saved);
    for (const key of keys) {
      const { value } = this.taken.get(key) ?? {};
      const known = value ?? this.variableValue(key);
      if (known !== undefined) (saved[value === undefined ? 'variables' : 'values'][this.secret] ??= {})[key] = known;
    }
    return saved;
  }

  #isFreeFor(key: string, value: string | undefined): boolean {
    if (this.taken.has(key)) return this.taken.get(key)?.value === value;
    const { values, variables } = this.#saved;
    const saved = values[this.secret]?.[key];
    return saved === undefined ? value === undefined || variables[this.secret]?.[key] === undefined : saved === value;
  }
}
