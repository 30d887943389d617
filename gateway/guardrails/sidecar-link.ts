// The gateway's end of the batched stream. The stream reopens itself, and every check gets an answer or a failure.
import type { Client, ClientDuplexStream, ServiceError } from '@grpc/grpc-js';
import { batcher } from '../../guardrails-sidecar/grpc/batch.ts';
import { checks, MAX_PAYLOAD_BYTES } from '../../guardrails-sidecar/grpc/contract.ts';
import type { Answers, CheckRequest, CheckRequests, Reply } from '../../guardrails-sidecar/grpc/contract.ts';
import type { Cancellation } from '../../mcp/protocol/cancellation.ts';
import { LIMITS } from '../../mcp/protocol/limits.ts';
import { IdMap } from '../../mcp/protocol/id-map.ts';
import type { Logger } from '../../telemetry/log.ts';
import { openChannel } from './channel.ts';
import { FairQueue } from './fair-queue.ts';

export type LinkReply = Reply | { kind: 'failed'; reason: string };

const MiB = 1024 * 1024;

/** The deadline is counted in ticks, so that a stall of this process is not blamed on the sidecar. */
const TICK_MS = 250;
/** How long the sidecar may go without answering any check. It gets one more tick for each MiB that it is reading. */
const SILENT_TICKS = 20;
/** Only a request is refused for waiting. A result may wait as long as its call may take, since the call has run. */
const REQUEST_WAIT_MS = 15_000;

/** The shares are small, because on the one stream a message waits for every byte that was sent before it. */
const SHARE = { atOnce: 64, sendingBytes: 4 * MiB };

interface Connection {
  stream: ClientDuplexStream<CheckRequests, Answers>;
  send(request: CheckRequest, payload?: Buffer): void;
  silentTicks: number;
  pending: IdMap<{ bytes: number; settle: (reply: LinkReply) => void }>;
}

export class SidecarLink {
  /** Whether the sidecar is connected and has a route table. */
  ready = false;
  readonly #client: Client;
  readonly #log: Logger;
  readonly #timer = setInterval(() => this.#onTick(), TICK_MS).unref();
  readonly #queues = {
    requests: new FairQueue({ ...SHARE, waitingBytes: LIMITS.bytes.total }),
    results: new FairQueue({ ...SHARE, waitingBytes: 96 * MiB }),
    notifications: new FairQueue({ ...SHARE, waitingBytes: 16 * MiB, lossy: true }),
  };
  #connection: Connection | undefined;
  #closed = false;

  constructor(address: string, log: Logger) {
    this.#client = openChannel(address, { 'grpc.max_receive_message_length': -1 });
    this.#log = log;
    this.#connect();
  }

  /** Sets the request's `id`. */
  ask(request: CheckRequest, cancellation?: Cancellation): Promise<LinkReply> {
    if (this.#closed) return Promise.resolve({ kind: 'failed', reason: 'are shutting down' });
    const bytes = request.payload?.length ?? 0;
    if (bytes > MAX_PAYLOAD_BYTES) {
      return Promise.resolve({ kind: 'failed', reason: 'cannot read a message this large' });
    }
    return new Promise((resolve) => {
      this.#queueFor(request).add({
        workspace: request.workspace ?? '',
        bytes,
        cancellation,
        waitMs: request.isResult ? undefined : REQUEST_WAIT_MS,
        refuse: (reason) => resolve({ kind: 'failed', reason }),
        start: (done) => {
          const connection = this.#connection ?? this.#connect();
          const settle = (reply: LinkReply): void => {
            resolve(reply);
            done();
          };
          request.id = connection.pending.add({ bytes, settle });
          connection.send(request, request.payload);
        },
      });
    });
  }

  /** Forgets the workspaces that have nothing under way. */
  prune(): void {
    for (const queue of Object.values(this.#queues)) queue.prune();
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#timer);
    this.#drop(this.#connection, 'are shutting down');
    this.#client.close();
  }

  #queueFor({ isResult, method }: CheckRequest): FairQueue {
    if (!isResult) return this.#queues.requests;
    return method.startsWith('notifications/') ? this.#queues.notifications : this.#queues.results;
  }

  #connect(): Connection {
    const { path, requestSerialize, responseDeserialize } = checks.Stream;
    const stream = this.#client.makeBidiStreamRequest(path, requestSerialize, responseDeserialize);
    const send = batcher<CheckRequest>((requests) => connection === this.#connection && stream.write({ requests }));
    const connection: Connection = { stream, send, silentTicks: 0, pending: new IdMap() };
    stream.on('data', ({ answers = [] }: Answers) => {
      if (connection === this.#connection) this.ready = true;
      for (const answer of answers) {
        const asked = connection.pending.take(answer.id);
        if (!asked) continue;
        connection.silentTicks = 0;
        asked.settle(answer);
      }
    });
    stream.on('error', ({ details }: ServiceError) => this.#drop(connection, 'cannot be reached', details));
    stream.on('end', () => this.#drop(connection, 'cannot be reached'));
    return (this.#connection = connection);
  }

  #onTick(): void {
    const connection = this.#connection ?? this.#connect();
    if (connection.pending.size === 0) return;
    const bytes = connection.pending.values().reduce((sum, asked) => sum + asked.bytes, 0);
    // Ending the stream also frees what is queued for a sidecar that has stopped reading.
    if (++connection.silentTicks > SILENT_TICKS + bytes / MiB) this.#drop(connection, 'did not answer in time');
  }

  #drop(connection: Connection | undefined, reason: string, details?: string): void {
    if (!connection || connection !== this.#connection) return;
    if (this.ready && !this.#closed) this.#log.warn({ details }, `the guardrails ${reason}: tool calls are refused`);
    this.ready = false;
    this.#connection = undefined;
    connection.stream.cancel();
    for (const queue of Object.values(this.#queues)) queue.refuseAll(reason);
    for (const { settle } of connection.pending.values()) settle({ kind: 'failed', reason });
  }
}
