// Who is being served, and what each handler is given for one HTTP request.
import type { IncomingHttpHeaders } from 'node:http';
import type { Service } from '../protocol/call.ts';
import type { InFlight } from './http/in-flight.ts';
import type { ResponseWriter } from './http/response-writer.ts';
import type { FinishedTasks } from './legacy/finished-tasks.ts';

/** Someone who was let in at one path. */
export interface Caller {
  /** Callers with the same key share one quota. */
  quotaKey: string;
  /** Names the credential and the path. A session or a suspended call works only under the identity that began it. */
  identity: string;
  service: Service;
  /** False once the credential has been revoked. */
  admitted: () => boolean;
  /** When the caller's streams end, so that it has to come back with a fresh credential. */
  expiresAt?: number;
}

export interface ForwardedRequest {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body?: Buffer;
}

/** The other processes that serve the same callers. */
export interface Replicas {
  readonly self: string;
  /** Lets one replica answer. False when there is no such replica. */
  forward(replica: string, request: ForwardedRequest, writer: ResponseWriter): boolean;
  /** Repeats a request to all the others, and ignores their answers. */
  broadcast(request: ForwardedRequest): Promise<void>;
}

/** One HTTP request that is being answered. */
export interface RequestContext {
  caller: Caller;
  headers: IncomingHttpHeaders;
  writer: ResponseWriter;
  inFlight: InFlight;
  finishedTasks: FinishedTasks;
  /** Whether another replica sent the request, and has answered the caller or will. */
  forwarded: boolean;
  /** Makes a random id that begins with this replica's name. */
  newHandle: () => string;
  /** Hands the request to the replica that made `handle`. Returns false when that is this replica, or none. */
  forwardTo(handle: string): boolean;
  broadcast(body?: Buffer): Promise<void>;
}
