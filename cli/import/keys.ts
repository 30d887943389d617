// The keys of the Secret that imported servers read. `cortex dev` looks for each in the environment, by the same name.
type Reference = { secretKeyRef: { name: string; key: string } };

/** `${NAME}`, `${NAME:-default}`, `${env:NAME}` and VS Code's `${input:id}`. */
export const VARIABLE = /\$\{(?:env:|input:)?([A-Za-z_][-.\w]*)(?::-[^}]*)?\}/;
const ONLY_A_VARIABLE = new RegExp(`^(?:${VARIABLE.source}|\\$([A-Z_][A-Z0-9_]*_[A-Z0-9_]+))$`);

const asKey = (text: string): string => text.replaceAll(/\W/g, '_').replace(/^(?=\d|$)/, '_');

export class Keys {
  readonly secret: string;
  /** For each key, the value or variable that it stands for, and the places that use it. */
  readonly #taken = new Map<string, { meaning: string; uses: Set<string> }>();

  constructor(secret: string) {
    this.secret = secret;
  }

  get uses(): [key: string, uses: string[]][] {
    return [...this.#taken].map(([key, { uses }]) => [key, [...uses]]);
  }

  /** Two uses share a key only when they have the same value. */
  refer(value: string, { wanted, use }: { wanted: string; use: string }): Reference {
    const variable = ONLY_A_VARIABLE.exec(value)?.slice(1).find(Boolean);
    const meaning = variable ? `variable ${variable}` : `value ${value}`;
    const base = asKey(variable ?? wanted);
    let key = base;
    for (let number = 2; (this.#taken.get(key)?.meaning ?? meaning) !== meaning; number++) key = `${base}_${number}`;
    const said = variable && value.includes(':-') ? `${use}, where it has a default` : use;
    this.#taken.getOrInsert(key, { meaning, uses: new Set() }).uses.add(said);
    return { secretKeyRef: { name: this.secret, key } };
  }
}
