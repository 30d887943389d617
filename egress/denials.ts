// Logs and counts denials, and keeps each resource's latest for the console.
import { LRUCache } from 'lru-cache';
import type { Denial } from '../routes/egress.ts';
import type { Logger } from '../telemetry/log.ts';
import { meter } from '../telemetry/metrics.ts';

/** Both bounds are for one resource, so that a pod that floods the proxy hides no other's denials. */
const [KEPT, LINES_A_MINUTE] = [100, 100];

const counted = meter.createCounter('cortex.egress.denials', { description: 'Requests that egress.hosts denied.' });

export class Denials {
  readonly #log: Logger;
  readonly #kept = new Map<string, LRUCache<string, Denial>>();
  readonly #lines = new LRUCache<string, { count: number }>({ ttl: 60_000, ttlAutopurge: true });

  constructor(log: Logger) {
    this.#log = log;
  }

  note(denial: Omit<Denial, 'count' | 'lastAt'>): void {
    const { resource, target, reason, passed } = denial;
    counted.add(1, { resource, reason, passed });
    const kept = this.#kept.getOrInsertComputed(resource, () => new LRUCache({ max: KEPT }));
    const key = `${target} ${reason} ${passed}`;
    kept.set(key, { ...denial, count: (kept.get(key)?.count ?? 0) + 1, lastAt: Date.now() });

    const lines = this.#lines.get(resource) ?? { count: 0 };
    if (lines.count === 0) this.#lines.set(resource, lines);
    if (lines.count++ < LINES_A_MINUTE) this.#log.warn(denial, passed ? 'egress would be denied' : 'egress denied');
  }

  forget(resource: string): void {
    this.#kept.delete(resource);
  }

  list(): Denial[] {
    return [...this.#kept.values()].flatMap((kept) => [...kept.values()]);
  }
}
