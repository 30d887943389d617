// Leader election, with client-go's timings. Only this process's own clock is read, so clocks need not agree.
import { pause } from '../net/backoff.ts';
import type { KubeClient } from './client.ts';
import { asError, hasStatus, type Manifest } from './objects.ts';

export const LEASES = { apiVersion: 'coordination.k8s.io/v1', plural: 'leases' };
const DURATION_SECONDS = 15;
/** Shorter than the lease's duration, so that a leader has stopped before another may start. */
const TRUSTED_MS = 10_000;
export const RENEW_MS = 2000;
const POLL_MS = 1000;
const ATTEMPT_MS = 3000;

export interface Lease extends Manifest {
  spec: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

export interface ElectionOptions {
  name: string;
  identity: string;
  onError: (error: Error) => void;
}

const microTime = (): string => Temporal.Now.instant().toString({ fractionalSecondDigits: 6 });

export class Election {
  /** Whether the API server has ever answered. */
  joined = false;
  readonly #client: KubeClient;
  readonly #options: ElectionOptions;
  #seen = { version: '', at: 0 };
  #trustedUntil = 0;

  constructor(client: KubeClient, options: ElectionOptions) {
    this.#client = client;
    this.#options = options;
  }

  /** Reads the clock, and so is false at once in a process that was frozen past its lease. */
  get leading(): boolean {
    return performance.now() < this.#trustedUntil;
  }

  /** Calls `begin` on becoming leader, and its result on ceasing to be. Releases the lease when the signal fires. */
  async run(begin: () => () => Promise<void>, signal: AbortSignal): Promise<void> {
    let end: (() => Promise<void>) | undefined;
    while (!signal.aborted) {
      // Leadership ends at any lapse of the lease, because another replica may have led in the meantime.
      if (end && !this.leading) {
        await end();
        end = undefined;
      }
      await this.#attempt(() => this.#claim(end !== undefined));
      if (this.leading) end ??= begin();
      await pause(this.leading ? RENEW_MS : POLL_MS, signal);
    }
    await end?.();
    if (this.leading) await this.#attempt(() => this.#release());
  }

  async #attempt(step: () => Promise<void>): Promise<void> {
    await step().catch((error: unknown) => {
      if (!hasStatus(error, 409)) this.#options.onError(asError(error));
    });
  }

  async #claim(renewing: boolean): Promise<void> {
    const { name, identity } = this.#options;
    const [began, signal] = [performance.now(), AbortSignal.timeout(ATTEMPT_MS)];
    const stored = await this.#client.get<Lease>(LEASES, name, signal);
    this.joined = true;
    if (stored && this.#heldByAnother(stored)) {
      this.#trustedUntil = 0;
      return;
    }
    const lease = stored ?? { apiVersion: LEASES.apiVersion, kind: 'Lease', metadata: { name }, spec: {} };
    if (lease.spec.holderIdentity !== identity) {
      const leaseTransitions = (lease.spec.leaseTransitions ?? -1) + 1;
      lease.spec = { holderIdentity: identity, acquireTime: microTime(), leaseTransitions };
    }
    Object.assign(lease.spec, { leaseDurationSeconds: DURATION_SECONDS, renewTime: microTime() });
    await (stored ? this.#client.replace(LEASES, lease, signal) : this.#client.create(LEASES, lease, signal));
    if (!renewing || this.leading) this.#trustedUntil = began + TRUSTED_MS;
  }

  #heldByAnother({ metadata: { resourceVersion = '' }, spec }: Lease): boolean {
    if (!spec.holderIdentity || spec.holderIdentity === this.#options.identity) return false;
    if (resourceVersion !== this.#seen.version) this.#seen = { version: resourceVersion, at: performance.now() };
    return performance.now() - this.#seen.at < (spec.leaseDurationSeconds ?? DURATION_SECONDS) * 1000;
  }

  async #release(): Promise<void> {
    this.#trustedUntil = 0;
    const signal = AbortSignal.timeout(ATTEMPT_MS);
    const lease = await this.#client.get<Lease>(LEASES, this.#options.name, signal);
    if (lease?.spec.holderIdentity !== this.#options.identity) return;
    await this.#client.replace(LEASES, { ...lease, spec: { ...lease.spec, holderIdentity: '' } }, signal);
  }
}
