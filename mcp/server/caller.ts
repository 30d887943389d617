import type { IncomingHttpHeaders } from 'node:http';
import type { Service } from '../protocol/call.ts';
import type { ResponseWriter } from './http/response-writer.ts';

/** Someone who was let in at one path. */
export interface Caller {
  /** Callers with the same key share one quota. */
  quotaKey: string;
  /** The credential and the path. Sessions and parked calls are of no use under another. */
  identity: string;
  service: Service;
  /** False once the credential has been revoked. */
  admitted: () => boolean;
  /** When its streams end, so that it has to come back with a fresh credential. */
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
  /** Another replica sent it, and has answered the caller or will. */
  forwarded: boolean;
  /** Hands it to the replica whose name begins `handle`. False when that is this one, or none. */
  forwardTo(handle: string): boolean;
  broadcast(body?: Buffer): Promise<void>;
}
