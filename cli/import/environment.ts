// Builds one server's `env`. Plain settings stay plain, and credentials and variables become keys of the Secret.
import type { EnvVar } from '../../crds/pod.ts';
import { hasCredentialInside, isCredential, namesCredential } from './credentials.ts';
import type { Entry } from './entry.ts';
import { asKey, type Keys, type Source } from './keys.ts';
import { piecesOf, type Piece, type Variable } from './variables.ts';

/** In a pod, $(NAME) is a variable and $$ is one dollar sign. */
const escaped = (text: string, isLast: boolean): string =>
  text.replaceAll(isLast ? /\$(?=[$(])/g : /\$(?=[$(]|$)/g, '$$$$');

/** Beside a variable, a name says nothing of the text, since the variable is most likely the credential. */
function holdsCredential(name: string, pieces: Piece[]): boolean {
  const text = pieces.map((piece) => ('text' in piece ? piece.text : '$')).join('');
  return pieces.every((piece) => 'text' in piece) ? isCredential(name, text) : hasCredentialInside(text);
}

export class Environment {
  /** The defaults of variables that may be unset. They go into a ConfigMap, over which a variable that is set wins. */
  readonly defaults: Record<string, string> = {};
  readonly #variables = new Map<string, EnvVar>();
  readonly #entry: Entry;
  readonly #keys: Keys;
  readonly #server: string;
  /** The names that the entry's own `env` has. */
  readonly #own: Record<string, string>;

  constructor(server: string, entry: Entry, keys: Keys, own: Record<string, string>) {
    this.#server = server;
    this.#entry = entry;
    this.#keys = keys;
    this.#own = own;
    for (const [name, value] of Object.entries(own)) this.#set(name, piecesOf(value, entry));
  }

  get env(): EnvVar[] | undefined {
    return this.#variables.size > 0 ? [...this.#variables.values()] : undefined;
  }

  /** The arguments as a pod takes them. */
  words(words: string[]): string[] {
    return words.map((word, at) => {
      const [, prefix = '', named] = /^(-{0,2}([-\w]+)=)/.exec(word) ?? [];
      const flag = named ?? /^--?([-\w]+)$/.exec(words[at - 1] ?? '')?.[1] ?? '';
      const pieces = piecesOf(word.slice(prefix.length), this.#entry);
      const wanted = `${this.#server}_${namesCredential(flag) ? flag : 'argument'}`.toUpperCase();
      return (
        prefix + this.#joined(pieces, wanted, holdsCredential(word.startsWith('--') && !named ? '' : flag, pieces))
      );
    });
  }

  #set(name: string, pieces: Piece[]): void {
    const [first = { text: '' }] = pieces;
    if (pieces.length <= 1 && !('text' in first)) return this.#setToVariable(name, first, { mayStayUnset: true });
    if (pieces.length <= 1 && 'text' in first && (first.isSecret || isCredential(name, first.text)))
      return this.#refer(name, { value: first.text });
    const value = this.#joined(pieces, `${name}_PART`, holdsCredential(name, pieces));
    this.#variables.set(name, { name, value });
  }

  #setToVariable(name: string, { name: variable, fallback }: Variable, { mayStayUnset = false } = {}): void {
    // A default that is a credential is saved, and so takes the variable's place.
    if (fallback && isCredential(name, fallback))
      return this.#refer(name, { value: process.env[variable] || fallback });
    if (fallback || (fallback === '' && !mayStayUnset)) this.defaults[name] = fallback;
    this.#refer(name, { variable, isOptional: fallback !== undefined });
  }

  #refer(name: string, source: Source): void {
    const valueFrom = this.#keys.refer(source, { wanted: name, use: `${this.#server}: env.${name}` });
    this.#variables.set(name, { name, valueFrom });
  }

  #joined(pieces: Piece[], wanted: string, isSecret: boolean): string {
    const textOf = (piece: Piece, at: number): string => {
      if ('text' in piece && !piece.isSecret && !isSecret) return escaped(piece.text, at === pieces.length - 1);
      // A variable that the entry sets itself is what its arguments mean, and is set by now.
      if (!('text' in piece) && piece.fallback === undefined && this.#variables.has(asKey(piece.name)))
        return `$(${asKey(piece.name)})`;
      const name = this.#freeName(asKey('text' in piece ? wanted : piece.name));
      if ('text' in piece) this.#refer(name, { value: piece.text });
      else this.#setToVariable(name, piece);
      return `$(${name})`;
    };
    return pieces.map(textOf).join('');
  }

  #freeName(base: string): string {
    let name = base;
    for (let number = 2; this.#variables.has(name) || Object.hasOwn(this.#own, name); number++)
      name = `${base}_${number}`;
    return name;
  }
}
