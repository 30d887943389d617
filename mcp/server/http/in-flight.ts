// Tracks the open responses, calls and streams, to keep them within their limits, keep them alive, and end them.
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { byteLengthOf } from '../../../json/parts.ts';
import type { RawObject } from '../../../json/raw.ts';
import type { Call } from '../../protocol/call.ts';
import { CODE, RpcError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { Quota, dropped } from '../../protocol/quota.ts';
import { IdMap } from '../../protocol/id-map.ts';
import type { Caller } from '../caller.ts';
import { KEEP_ALIVE_MS, ResponseWriter } from './response-writer.ts';

/** Time for a caller with a kept-alive connection to send one more request, and be told to close it. */
const LINGER_MS = 1000;
/** A request during the drain shows that a proxy still sends here, so the port stays open until this long after it. */
const QUIET_MS = 3000;
const MAX_LINGER_MS = 30_000;

export class InFlight {
  draining = false;
  #lingerUntil = 0;
  readonly bytes: Quota;
  readonly #calls: Quota;
  readonly #streamQuota: Quota;
  readonly #writers = new IdMap<ResponseWriter>();
  readonly #running = new IdMap<{ call: Call; caller: Caller }>();
  readonly #streams = new Map<ResponseWriter, { end(): void; carriesReplies: boolean }>();
  readonly #ticker = setInterval(() => this.#tick(), KEEP_ALIVE_MS / 3).unref();

  constructor(quotaHolder: string) {
    this.bytes = new Quota('bytes', quotaHolder);
    this.#calls = new Quota('calls', quotaHolder);
    this.#streamQuota = new Quota('streams', quotaHolder);
  }

  /** Whether no call is running and no stream is open. */
  get isIdle(): boolean {
    return this.#writers.size === 0 && this.#running.size === 0;
  }

  writer(caller: Caller, response: ServerResponse, headers: OutgoingHttpHeaders): ResponseWriter {
    if (this.draining) this.#lingerUntil = Date.now() + QUIET_MS;
    const writer = new ResponseWriter(caller, response, headers, this);
    if (response.closed) return writer;
    const id = this.#writers.add(writer);
    response.on('close', () => {
      this.#writers.take(id);
      if (this.#streams.size > 0 && this.#streams.delete(writer)) this.#streamQuota.add(caller.quotaKey, -1);
    });
    return writer;
  }

  /** `size` is that of the request, which stays in memory until the call ends. */
  async run(caller: Caller, call: Call, size: number, work = () => caller.service.call(call)): Promise<RawObject> {
    const { quotaKey } = caller;
    this.#calls.check(quotaKey, 1);
    this.bytes.check(quotaKey, size);
    this.#calls.add(quotaKey, 1);
    this.bytes.add(quotaKey, size);
    const id = this.#running.add({ call, caller });
    try {
      const result = await work();
      // Calls that began before their caller stopped reading must not pile up their replies either.
      const excess = this.bytes.excess(quotaKey, 0);
      if (!excess || byteLengthOf(result.parts()) < LIMITS.smallBytes) return result;
      throw new RpcError(CODE.overloaded, `Overloaded: ${dropped(excess)}`);
    } finally {
      this.#running.take(id);
      this.#calls.add(quotaKey, -1);
      this.bytes.add(quotaKey, -size);
    }
  }

  /** Marks a response as one that stays open. `end` ends it gracefully. */
  keepOpen(writer: ResponseWriter, end: () => void, carriesReplies = false): void {
    const { quotaKey } = writer.caller;
    if (writer.response.closed) throw new RpcError(CODE.cancelled, 'The caller has left');
    this.#streamQuota.check(quotaKey, 1);
    this.#streamQuota.add(quotaKey, 1);
    this.#streams.set(writer, { end, carriesReplies });
  }

  /** Ends all that belongs to callers whose credentials have been revoked. */
  review(): void {
    const revoked = new RpcError(CODE.unauthorized, 'The credential that this call was made with has been revoked');
    for (const { call, caller } of this.#running.values()) if (!caller.admitted()) call.cancellation.cancel(revoked);
    for (const [writer, stream] of this.#streams) if (!writer.caller.admitted()) stream.end();
  }

  /** Ends streams, so that their callers reconnect elsewhere, and waits for calls and their replies. */
  async drain(): Promise<void> {
    this.draining = true;
    for (const stream of this.#streams.values()) if (!stream.carriesReplies) stream.end();
    const latest = Date.now() + MAX_LINGER_MS;
    this.#lingerUntil = Date.now() + LINGER_MS;
    const lingers = (): boolean => Date.now() < Math.min(this.#lingerUntil, latest);
    while (lingers() || this.#running.size > 0 || this.#writers.size > this.#streams.size) await sleep(50);
    this.close();
  }

  close(): void {
    clearInterval(this.#ticker);
    for (const { call } of this.#running.values())
      call.cancellation.cancel(new RpcError(CODE.unavailable, 'Cortex is stopping'));
    for (const stream of this.#streams.values()) stream.end();
  }

  #tick(): void {
    const now = Date.now();
    for (const writer of this.#writers.values()) {
      if ((writer.caller.expiresAt ?? Infinity) < now) this.#streams.get(writer)?.end();
      writer.tick();
    }
  }
}
