// What a connection needs of stdio, Streamable HTTP or SSE.
import type { Part } from '../../../json/parts.ts';
import type { RpcError } from '../../protocol/errors.ts';
import type { UpstreamFailure } from '../failure.ts';
import type { Outline } from './outline.ts';
import type { ServerMessage } from './parse.ts';

/** Where a transport delivers. `id` is that of the request on whose own HTTP response something came. */
export interface Receiver {
  message(bytes: Buffer, id?: number): void;
  /** Takes a message that was read already. */
  receive(message: ServerMessage): void;
  /** A message came that cannot be read. */
  unreadable(outline: Outline, failure: UpstreamFailure): void;
  /** This request will get no reply. */
  failed(id: number, error: RpcError): void;
  /** No request will get a reply. */
  close(failure: UpstreamFailure): Promise<void>;
}

/** Whom a message is sent for. A transport without headers ignores all of it. */
export interface Sender {
  /** An undefined value removes the header. */
  headers: Record<string, string | undefined>;
  owner?: string;
  ownerUid?: string;
  quotaKey?: string;
}

export interface Outgoing extends Sender {
  body: Part;
  /** Set for a request. */
  id?: number;
}

export interface Sending {
  /** Settles once the server has taken the message, or has not. */
  readonly delivered?: Promise<void>;
  /** Stops reading the request's own response, where it has one. */
  abort?(): void;
  /** The reply has come. */
  release?(): void;
}

export interface Transport {
  readonly kind: 'stdio' | 'http' | 'sse';
  /** Whether the server can keep state for this connection. */
  readonly stateful: boolean;
  send(message: Outgoing): Sending;
  /** Opens the legacy stream of messages that answer no request. `ended` says whether the server has such a stream. */
  listen?(sender: Sender, ended: (offered: boolean) => void): Promise<void>;
  forgetSession?(): void;
  /** A new transport to the same address, with no session and no cookies. */
  another?(receiver: Receiver): Transport;
  /** Adds what is known of the cause to the message that a handshake has timed out. */
  explainSilence?(message: string): Promise<UpstreamFailure>;
  close(sender: Sender): Promise<void>;
}
