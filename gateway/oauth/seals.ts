// Tokens, cookies and client ids carry their own state as JWE, so that nobody who is not logged in can cause a record.
import { EncryptJWT, jwtDecrypt } from 'jose';
import type { Store } from '../../store/store.ts';
import { OAuthError } from './errors.ts';

/** Each purpose has its own key, so that one kind of sealed text never passes for another. */
export interface Purpose<T> {
  name: string;
  /** How long the text can be opened. Without this, for as long as the store lasts. */
  lifeMs?: number;
  /** The text stays good when the gateway's address or provider changes. */
  portable?: true;
  /** Never set. It ties the purpose to the type of its contents. */
  contents?: T;
}

const ONLY = { keyManagementAlgorithms: ['dir'], contentEncryptionAlgorithms: ['A256GCM'] };

export class Seals {
  /** Names this gateway and its provider, since every `cortex dev` of one user has the same store. */
  realm = '';
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async seal<T>(purpose: Purpose<T>, contents: T): Promise<string> {
    const sealed = new EncryptJWT({ v: contents }).setProtectedHeader({ alg: 'dir', enc: 'A256GCM' });
    if (purpose.lifeMs) sealed.setExpirationTime(new Date(Date.now() + purpose.lifeMs));
    return sealed.encrypt(this.#key(purpose));
  }

  /** Undefined for text that has expired, was changed, or was sealed for something else. */
  async open<T>(purpose: Purpose<T>, text: string | undefined): Promise<T | undefined> {
    if (!text) return undefined;
    const opened = await jwtDecrypt<{ v: T }>(text, this.#key(purpose), ONLY).catch(() => undefined);
    return opened?.payload.v;
  }

  #key<T>({ name, portable }: Purpose<T>): Buffer {
    const key = this.#store.derive(portable ? name : `${name} ${this.realm}`);
    if (key) return key;
    const why = this.#store.state === 'loading' ? 'has not been read yet' : 'is not installed; apply its CRD';
    throw new OAuthError('temporarily_unavailable', `Logins need Cortex's store, which ${why}`);
  }
}
