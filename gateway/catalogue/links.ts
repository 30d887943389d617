// Remembers which servers gave a caller a link. A web link is shown without its server's name, and can still be read.
import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { LIMITS } from '../../mcp/protocol/limits.ts';

const keyOf = (caller: string, uri: string): string => hash('sha256', `${caller} ${uri}`, 'base64url');

export class Links {
  readonly #servers = new LRUCache<string, string[]>({ maxSize: LIMITS.rememberedLinks, sizeCalculation: () => 1 });
  readonly #askPeers: ((key: string) => Promise<string[]>) | undefined;

  /** `askPeers` gives what `held` does at the other replicas. */
  constructor(askPeers?: (key: string) => Promise<string[]>) {
    this.#askPeers = askPeers;
  }

  remember(caller: string, uri: string, server: string): void {
    const key = keyOf(caller, uri);
    const servers = this.held(key);
    if (!servers.includes(server)) this.#servers.set(key, [...servers, server]);
  }

  held(key: string): string[] {
    return this.#servers.get(key) ?? [];
  }

  /** What this replica alone knows. */
  heldFor(caller: string, uri: string): string[] {
    return this.held(keyOf(caller, uri));
  }

  async serversOf(caller: string, uri: string): Promise<string[]> {
    const key = keyOf(caller, uri);
    return [...this.held(key), ...((await this.#askPeers?.(key)) ?? [])];
  }
}
