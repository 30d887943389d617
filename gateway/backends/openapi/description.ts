// Keeps one server's description fresh, and its last good form through a failure.
import { hash } from 'node:crypto';
import { UpstreamFailure } from '../../../mcp/client/failure.ts';
import type { Preset } from './convert/parameters.ts';
import type { Api } from './operation.ts';

const FRESH_MS = 5 * 60_000;

export class Description {
  /** What the tools were last listed from. */
  api: Api | undefined;
  readonly #fetch: () => Promise<Buffer>;
  readonly #preset: Preset;
  #converted: { digest: string; api: Promise<Api>; until: number } | undefined;
  #reading: { api: Promise<Api>; until: number } | undefined;

  constructor(fetch: () => Promise<Buffer>, preset: Preset) {
    this.#fetch = fetch;
    this.#preset = preset;
  }

  read(): Promise<Api> {
    if (this.#reading && this.#reading.until > Date.now()) return this.#reading.api;
    const reading = (this.#reading = { api: this.#readAnew(), until: Infinity });
    reading.api.then(
      () => (reading.until = Date.now() + FRESH_MS),
      () => (reading.until = 0),
    );
    return reading.api;
  }

  async #readAnew(): Promise<Api> {
    try {
      const bytes = await this.#fetch();
      const digest = hash('sha256', bytes);
      const { convertInWorker } = await import('./convert/worker.ts');
      if (this.#converted?.digest !== digest || this.#converted.until < Date.now()) {
        const converted = (this.#converted = {
          digest,
          api: convertInWorker({ bytes, preset: this.#preset }),
          until: Infinity,
        });
        // A failure may have been the machine's, so it is kept only for a while.
        converted.api.catch(() => (converted.until = Date.now() + FRESH_MS));
      }
      return (this.api = await this.#converted.api);
    } catch (error) {
      const detail = error instanceof UpstreamFailure ? error.fullMessage : (error as Error).message.split('\n')[0];
      const reason =
        error instanceof UpstreamFailure && error.reason === 'AddressRefused' ? error.reason : 'BadDescription';
      if (!this.api) throw new UpstreamFailure(reason, 'its OpenAPI description cannot be read', { detail });
      const note = { id: 'spec.openapi', text: `cannot be read again, so the earlier tools stand: ${detail}` };
      return { ...this.api, notes: [note, ...this.api.notes] };
    }
  }
}
