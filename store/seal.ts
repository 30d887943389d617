// Records are sealed as JWE with AES-256-GCM, and are named by a keyed hash, so a home shows neither people nor tokens.
import { createHmac } from 'node:crypto';
import { CompactEncrypt, compactDecrypt } from 'jose';

export interface Contents {
  key: string;
  value: unknown;
}

export const kindOf = (name: string): string => name.slice(0, name.lastIndexOf('-'));

export class Seal {
  readonly #secret: string;
  readonly #key: Uint8Array;

  constructor(secret: string) {
    this.#secret = secret;
    this.#key = this.derive('records');
  }

  derive(purpose: string): Buffer {
    return createHmac('sha256', this.#secret).update(`key ${purpose}`).digest();
  }

  nameOf(kind: string, key: string): string {
    return `${kind}-${createHmac('sha256', this.#secret).update(`name ${kind} ${key}`).digest('hex').slice(0, 40)}`;
  }

  seal(contents: Contents): Promise<string> {
    const plain = Buffer.from(JSON.stringify(contents));
    return new CompactEncrypt(plain).setProtectedHeader({ alg: 'dir', enc: 'A256GCM' }).encrypt(this.#key);
  }

  /** Undefined for text that another key sealed, that was changed, or that was copied from another record. */
  async open(name: string, sealed: string): Promise<Contents | undefined> {
    const only = { keyManagementAlgorithms: ['dir'], contentEncryptionAlgorithms: ['A256GCM'] };
    const opened = await compactDecrypt(sealed, this.#key, only).catch(() => undefined);
    const contents = opened && (JSON.parse(Buffer.from(opened.plaintext).toString()) as Contents);
    return contents && this.nameOf(kindOf(name), contents.key) === name ? contents : undefined;
  }
}
