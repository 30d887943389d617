// What the MCP client logs about a server's health, and the logger that it needs.
import type { UpstreamFailure } from './failure.ts';

/** The part of a logger that the protocol layer uses. */
export interface Log {
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
}

/** Logs when an upstream starts failing, fails for another reason, or recovers. */
export function healthLogger(log: Log): (upstream: { failure?: UpstreamFailure }, server?: string) => void {
  const logged = new WeakMap<object, string | undefined>();
  return (upstream, server) => {
    const { failure } = upstream;
    if (logged.get(upstream) === failure?.message) return;
    logged.set(upstream, failure?.message);
    if (failure) log.warn({ server, reason: failure.reason, cause: failure.message }, 'the server is not answering');
    else log.info({ server }, 'the server is answering again');
  };
}
