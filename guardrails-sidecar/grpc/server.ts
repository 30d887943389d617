// Starts the sidecar's gRPC server, with its three services.
import { hash } from 'node:crypto';
import { promisify } from 'node:util';
import { Server, ServerCredentials, ServerInterceptingCall, status, type ServerInterceptor } from '@grpc/grpc-js';
import { bracketed, isLoopback } from '../../net/addresses.ts';
import type { Logger } from '../../telemetry/log.ts';
import { checks, extMcp, health, MAX_MESSAGE_BYTES } from './contract.ts';
import { healthService } from './health.ts';
import { Policies, type GuardedTable } from '../policies.ts';
import { serveStream, type CheckStream } from './stream.ts';
import { Scheduler } from './scheduler.ts';
import { extMcpService } from './unary.ts';

export interface SidecarOptions {
  host: string;
  port: number;
  log: Logger;
  /** The bearer token that callers must send. It is required on any address but loopback. */
  token?: string;
}

export interface Sidecar {
  port: number;
  update(table: GuardedTable): void;
  close(): Promise<void>;
}

/** Checks the token before any payload is read. Health checks come from probes, and so need no token. */
function demandToken(token: string): ServerInterceptor {
  const expected = hash('sha256', `Bearer ${token}`);
  const open = new Set([health.Check.path, health.Watch.path]);
  return ({ path }, call) =>
    new ServerInterceptingCall(call, {
      start: (listen) =>
        listen({
          onReceiveMetadata(metadata, next) {
            if (open.has(path) || hash('sha256', metadata.get('authorization')[0] ?? '') === expected) next(metadata);
            else call.sendStatus({ code: status.UNAUTHENTICATED, details: 'send authorization: Bearer <token>' });
          },
        }),
    });
}

function listen(server: Server, address: string): Promise<number> {
  return promisify(server.bindAsync.bind(server))(address, ServerCredentials.createInsecure()).catch((error: Error) => {
    throw new Error(`the guardrails cannot listen on ${address}: ${error.message}`);
  });
}

export async function startSidecar({ host, port, log, token }: SidecarOptions): Promise<Sidecar> {
  if (!token && !isLoopback(host)) {
    throw new Error(`on ${host} the guardrails need a credential: set CORTEX_GUARDRAILS_TOKEN, or use 127.0.0.1`);
  }
  const policies = new Policies(log);
  const scheduler = new Scheduler();
  // Channelz stays on: without it, forceShutdown leaves open connections alive.
  const server = new Server({
    'grpc.max_receive_message_length': MAX_MESSAGE_BYTES,
    interceptors: token ? [demandToken(token)] : [],
  });
  server.addService(extMcp, extMcpService(policies, scheduler));
  server.addService(health, healthService(policies));
  server.addService(checks, { Stream: (stream: CheckStream) => serveStream(stream, policies, scheduler) });
  return {
    port: await listen(server, `${bracketed(host)}:${port}`),
    update: (table) => policies.update(table),
    // The shutdown is forced, because the gateway has drained by now and its stream never ends by itself.
    close: () => Promise.resolve(server.forceShutdown()),
  };
}
