// The gateway's end of the batched stream. It reopens itself, and every question gets an answer or a failure.
import type { Client, ClientDuplexStream, ServiceError } from '@grpc/grpc-js';
import { batcher } from '../../guardrails-sidecar/batch.ts';
import {
  checks,
  MAX_PAYLOAD_BYTES,
  type Answers,
  type Question,
  type Questions,
  type Reply,
} from '../../guardrails-sidecar/contract.ts';
import { LIMITS } from '../../mcp/limits.ts';
import { Tickets } from '../../mcp/tickets.ts';
import type { Logger } from '../../telemetry/log.ts';
import { openChannel } from './channel.ts';

export type LinkReply = Reply | { kind: 'failed'; reason: string };

/** Deadlines are counted in ticks, so that a stall of this process is not blamed on the sidecar. */
const TICK_MS = 250;
const DEADLINE_TICKS = 20;
/** What the sidecar can read well within the deadline. A longer queue would fail the small calls behind it too. */
const QUEUE_BYTES = 96 * 1024 * 1024;

interface Connection {
  stream: ClientDuplexStream<Questions, Answers>;
  send(question: Question, payload?: Buffer): void;
  queuedBytes: number;
  pending: Tickets<{ tick: number; bytes: number; settle: (reply: LinkReply) => void }>;
}

export class SidecarLink {
  /** Whether the sidecar is connected and has a route table. */
  ready = false;
  readonly #client: Client;
  readonly #log: Logger;
  readonly #timer = setInterval(() => this.#onTick(), TICK_MS).unref();
  #connection: Connection | undefined;
  #tick = 0;
  #closed = false;

  constructor(address: string, log: Logger) {
    this.#client = openChannel(address, { 'grpc.max_receive_message_length': -1 });
    this.#log = log;
    this.#connect();
  }

  /** Sets the question's `id`. */
  ask(question: Question): Promise<LinkReply> {
    if (this.#closed) return Promise.resolve({ kind: 'failed', reason: 'are shutting down' });
    const bytes = question.payload?.length ?? 0;
    if (bytes > MAX_PAYLOAD_BYTES) {
      return Promise.resolve({ kind: 'failed', reason: 'cannot read a message this large' });
    }
    const connection = this.#connection ?? this.#connect();
    if (bytes >= LIMITS.smallBytes && connection.queuedBytes + bytes > QUEUE_BYTES) {
      return Promise.resolve({ kind: 'failed', reason: 'are busy with other large messages' });
    }
    connection.queuedBytes += bytes;
    return new Promise((settle) => {
      question.id = connection.pending.add({ tick: this.#tick, bytes, settle });
      connection.send(question, question.payload);
    });
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#timer);
    this.#drop(this.#connection, 'are shutting down');
    this.#client.close();
  }

  #connect(): Connection {
    const { path, requestSerialize, responseDeserialize } = checks.Stream;
    const stream = this.#client.makeBidiStreamRequest(path, requestSerialize, responseDeserialize);
    const send = batcher<Question>((questions) => connection === this.#connection && stream.write({ questions }));
    const connection: Connection = { stream, send, queuedBytes: 0, pending: new Tickets() };
    stream.on('data', ({ answers = [] }: Answers) => {
      if (connection === this.#connection) this.ready = true;
      for (const answer of answers) {
        const asked = connection.pending.take(answer.id);
        connection.queuedBytes -= asked?.bytes ?? 0;
        asked?.settle(answer);
      }
    });
    stream.on('error', ({ details }: ServiceError) => this.#drop(connection, 'cannot be reached', details));
    stream.on('end', () => this.#drop(connection, 'cannot be reached'));
    return (this.#connection = connection);
  }

  #onTick(): void {
    this.#tick++;
    const connection = this.#connection ?? this.#connect();
    const overdue = connection.pending.values().some(({ tick }) => this.#tick - tick > DEADLINE_TICKS);
    // Ending the stream also frees what is queued for a sidecar that has stopped reading.
    if (overdue) this.#drop(connection, 'did not answer in time');
  }

  #drop(connection: Connection | undefined, reason: string, details?: string): void {
    if (!connection || connection !== this.#connection) return;
    if (this.ready && !this.#closed) this.#log.warn({ details }, `the guardrails ${reason}: tool calls are refused`);
    this.ready = false;
    this.#connection = undefined;
    connection.stream.cancel();
    for (const { settle } of connection.pending.values()) settle({ kind: 'failed', reason });
  }
}
