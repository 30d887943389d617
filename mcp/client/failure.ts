// The error for a server that did not answer, as opposed to a server that answered with an error.
import { CODE, RpcError } from '../protocol/errors.ts';
import { challengeOf, withChallenge } from './challenge.ts';

export type FailureReason =
  | 'NoEndpoints'
  | 'Unreachable'
  | 'AddressRefused'
  | 'Unauthorized'
  | 'OAuthFailed'
  | 'NotMcp'
  | 'SessionExpired'
  | 'ConnectionLost'
  | 'ProcessExited'
  | 'BadReply'
  | 'BadDescription'
  | 'HttpError'
  | 'Timeout'
  | 'AtCapacity'
  | 'ReplyDropped';

interface FailureOptions {
  /** The server is known not to have acted on the request, so it may be sent again. */
  unexecuted?: boolean;
  /** For logs and status, never for callers: it may hold addresses, or a process's own output. */
  detail?: string;
  /** Which limit left no room for another process. */
  limit?: 'memory' | 'processes';
}

export class UpstreamFailure extends RpcError {
  readonly reason: FailureReason;
  readonly unexecuted: boolean;
  readonly detail: string | undefined;

  constructor(reason: FailureReason, message: string, { unexecuted = false, detail, limit }: FailureOptions = {}) {
    const overloaded = reason === 'AtCapacity' || reason === 'ReplyDropped';
    super(overloaded ? CODE.overloaded : CODE.unavailable, message, limit ? { reason, limit } : { reason });
    this.reason = reason;
    this.unexecuted = unexecuted;
    this.detail = detail;
  }

  /** Wraps an error that came before there was a working connection, when the caller's request had not been sent. */
  static whileConnecting(error: unknown): UpstreamFailure {
    if (error instanceof UpstreamFailure) {
      const copy = new UpstreamFailure(error.reason, error.message, { unexecuted: true, detail: error.detail });
      return withChallenge(copy, challengeOf(error));
    }
    const detail = RpcError.from(error).message;
    // A system error, such as a full disk, can only come from making a process's folders.
    if (error instanceof Error && 'syscall' in error) {
      return new UpstreamFailure('ProcessExited', "the server's folders cannot be made", { unexecuted: true, detail });
    }
    return new UpstreamFailure('NotMcp', 'the server refused the MCP handshake', { unexecuted: true, detail });
  }

  get sessionLost(): boolean {
    return this.reason === 'SessionExpired' || this.reason === 'ConnectionLost';
  }

  get fullMessage(): string {
    return this.detail ? `${this.message}: ${this.detail}` : this.message;
  }
}
