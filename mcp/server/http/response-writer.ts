// One HTTP response. It is plain JSON unless something has to be said before the reply, and then it is an event stream.
// For a caller that takes no stream it stays JSON, and is kept alive with the white space that may stand before a value.
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { byteLengthOf, joinParts, type Part } from '../../../json/parts.ts';
import type { Notification } from '../../protocol/call.ts';
import { encodeError, encodeNotification } from '../../protocol/encode.ts';
import { CODE, RpcError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Caller } from '../caller.ts';
import type { InFlight } from './in-flight.ts';

export const KEEP_ALIVE_MS = 15_000;
/** Parts this large go to the socket as they are; below it, one copy costs less than several writes. */
const COPY_BELOW_BYTES = 16_384;
const [LF, CR, SPACE] = [0x0a, 0x0d, 0x20];
const LOSSY = ['notifications/progress', 'notifications/message'];

const UNBUFFERED = { 'cache-control': 'no-store', 'x-accel-buffering': 'no' };
const STREAM_HEADERS = { 'content-type': 'text/event-stream', ...UNBUFFERED };
const PADDED_HEADERS = { 'content-type': 'application/json', ...UNBUFFERED };
/** A body that has begun as JSON cannot stay empty. */
const NO_REPLY = [encodeError(undefined, new RpcError(CODE.cancelled, 'The request was cancelled'))];

/** A line break in JSON is only ever white space, but in an event it would end the data. */
function onOneLine(part: Part): Part {
  if (typeof part === 'string' || (!part.includes(LF) && !part.includes(CR))) return part;
  const line = joinParts([part]);
  for (const lineBreak of [LF, CR]) {
    for (let at = line.indexOf(lineBreak); at >= 0; at = line.indexOf(lineBreak, at)) line[at] = SPACE;
  }
  return line;
}

export class ResponseWriter {
  readonly caller: Caller;
  readonly response: ServerResponse;
  readonly headers: OutgoingHttpHeaders;
  canStream: boolean;
  mustStream: boolean;
  /** False while someone else may still choose the form of the response. */
  keepsAlive = true;
  /** Called when the connection closes before the response has ended. */
  onAbandon: (() => void) | undefined;
  readonly #inFlight: InFlight;
  #streaming = false;
  #padded = false;
  #over = false;
  #quietTicks = 0;
  #unread = 0;

  constructor(caller: Caller, response: ServerResponse, headers: OutgoingHttpHeaders, inFlight: InFlight) {
    const accept = response.req.headers.accept ?? '*/*';
    this.caller = caller;
    this.response = response;
    this.headers = headers;
    this.#inFlight = inFlight;
    this.canStream = accept.includes('text/event-stream') || accept.includes('*/*');
    this.mustStream = this.canStream && !accept.includes('application/json') && !accept.includes('*/*');
    response.on('close', () => {
      const abandoned = !this.#over;
      this.#over = true;
      this.#account(0);
      if (abandoned) this.onAbandon?.();
    });
  }

  get open(): boolean {
    return !this.#over;
  }

  stream(): void {
    if (this.#streaming || this.#over) return;
    this.#streaming = true;
    this.#head(200, { ...this.headers, ...STREAM_HEADERS }).flushHeaders();
  }

  /** Progress and log lines are left out for a caller that has fallen behind. Waiting for it would stall the server. */
  notify(notification: Notification): void {
    if (this.response.writableLength > LIMITS.lagBytes && LOSSY.includes(notification.method)) return;
    this.send([encodeNotification(notification)]);
  }

  send(message: Part[], event = 'message'): void {
    if (this.#over || !this.canStream) return;
    this.stream();
    const parts = [`event: ${event}\ndata: `, ...message.map(onOneLine), '\n\n'];
    this.#write(parts, byteLengthOf(parts));
    this.#quietTicks = 0;
    if (this.#unread > LIMITS.bytes.each) this.response.destroy();
  }

  /** Ends the response, with a last message if there is one. The status counts only if nothing was sent before. */
  finish(message?: Part[], status = 200): void {
    if (this.#over) return;
    if (this.#padded) this.#write(message ?? NO_REPLY, byteLengthOf(message ?? NO_REPLY));
    else if (this.#endsAsStream(message, status)) {
      if (message) this.send(message);
      else this.stream();
    } else if (message) {
      const length = byteLengthOf(message);
      this.response.cork();
      this.#head(status, { ...this.headers, 'content-type': 'application/json', 'content-length': length });
      this.#write(message, length);
    } else this.#head(status === 200 ? 202 : status, this.headers);
    this.#over = true;
    this.response.end();
  }

  /** Someone else writes the response. */
  handOver(): ServerResponse {
    this.#over = true;
    return this.response;
  }

  /** Called three times in each keep-alive period. A proxy gives up on a response that stays silent. */
  tick(): void {
    if (this.#unread > 0) this.#account(this.response.writableLength);
    if (this.#over || !this.keepsAlive || ++this.#quietTicks < 3) return;
    this.#quietTicks = 0;
    if (this.canStream) this.stream();
    else this.#pad();
    if (this.response.writableLength === 0) this.response.write(this.canStream ? ': keep-alive\n\n' : '\n');
  }

  /** Whether the status has been sent. */
  get begun(): boolean {
    return this.#streaming || this.#padded;
  }

  #endsAsStream(message: Part[] | undefined, status: number): boolean {
    return this.#streaming || (status === 200 && (this.mustStream || (!message && this.canStream)));
  }

  #pad(): void {
    if (!this.#padded) this.#head(200, { ...this.headers, ...PADDED_HEADERS });
    this.#padded = true;
  }

  #head(status: number, headers: OutgoingHttpHeaders): ServerResponse {
    // The caller's next request then goes to a replica that is staying.
    return this.response.writeHead(status, this.#inFlight.draining ? { ...headers, connection: 'close' } : headers);
  }

  #write(parts: Part[], length: number): void {
    const { response } = this;
    if (length < COPY_BELOW_BYTES) response.write(joinParts(parts, length));
    else for (const part of parts) response.write(part);
    if (this.#unread > 0 || response.writableLength >= COPY_BELOW_BYTES * 4) this.#account(response.writableLength);
  }

  /** Counts the bytes that the caller has not yet read against its quota, and cuts off a caller that has stopped reading. */
  #account(unread: number): void {
    if (unread === this.#unread) return;
    const { response } = this;
    if (this.#unread === 0) {
      if (response.listenerCount('timeout') === 0) response.on('timeout', () => response.destroy());
      response.setTimeout(LIMITS.stalledReaderMs);
    }
    if (unread < this.#unread || !response.closed)
      this.#inFlight.bytes.add(this.caller.quotaKey, unread - this.#unread);
    this.#unread = unread;
  }
}
