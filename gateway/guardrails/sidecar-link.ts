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
/** For any answer at all, and for the one that has waited longest behind large messages. */
const DEADLINE_TICKS = { any: 20, each: 60 };
/** A payload waits here even when its caller has left, and a result counts against no caller's quota. */
const QUEUE_BYTES = { request: LIMITS.bytes.total, result: 96 * 1024 * 1024 };

type Phase = keyof typeof QUEUE_BYTES;

interface Connection {
  stream: ClientDuplexStream<Questions, Answers>;
  send(question: Question, payload?: Buffer): void;
  silentTicks: number;
  queued: Record<Phase, number>;
  pending: Tickets<{ tick: number; phase: Phase; bytes: number; settle: (reply: LinkReply) => void }>;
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
    const phase = question.isResult ? 'result' : 'request';
    if (bytes >= LIMITS.smallBytes && connection.queued[phase] + bytes > QUEUE_BYTES[phase]) {
      return Promise.resolve({ kind: 'failed', reason: 'are busy with other large messages' });
    }
    connection.queued[phase] += bytes;
    return new Promise((settle) => {
      question.id = connection.pending.add({ tick: this.#tick, phase, bytes, settle });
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
    const connection: Connection = {
      stream,
      send,
      silentTicks: 0,
      queued: { request: 0, result: 0 },
      pending: new Tickets(),
    };
    stream.on('data', ({ answers = [] }: Answers) => {
      if (connection === this.#connection) this.ready = true;
      for (const answer of answers) {
        const asked = connection.pending.take(answer.id);
        if (!asked) continue;
        connection.silentTicks = 0;
        connection.queued[asked.phase] -= asked.bytes;
        asked.settle(answer);
      }
    });
    stream.on('error', ({ details }: ServiceError) => this.#drop(connection, 'cannot be reached', details));
    stream.on('end', () => this.#drop(connection, 'cannot be reached'));
    return (this.#connection = connection);
  }

  #onTick(): void {
    this.#tick++;
    const connection = this.#connection ?? this.#connect();
    const silent = connection.pending.size > 0 && ++connection.silentTicks > DEADLINE_TICKS.any;
    const overdue = connection.pending.values().some(({ tick }) => this.#tick - tick > DEADLINE_TICKS.each);
    // Ending the stream also frees what is queued for a sidecar that has stopped reading.
    if (silent || overdue) this.#drop(connection, 'did not answer in time');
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
