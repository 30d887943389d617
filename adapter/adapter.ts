// Any stdio server on HTTP: the MCP server of mcp/ over one upstream.
import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { CODE, Refusal } from '../mcp/protocol/errors.ts';
import { bearerToken, createApp, listen } from '../mcp/server/http/app.ts';
import type { Caller } from '../mcp/server/caller.ts';
import { HttpServer } from '../mcp/server/server.ts';
import { guardOrigins } from '../mcp/server/http/origins.ts';
import { healthLogger } from '../mcp/client/log.ts';
import { relayCaller } from '../mcp/relay.ts';
import { Upstream } from '../mcp/client/upstream.ts';
import type { UpstreamFailure } from '../mcp/client/failure.ts';
import type { MemoryGauge } from '../mcp/client/pool/memory-admission.ts';
import type { Homes } from '../mcp/client/transport/stdio/homes.ts';
import type { Program } from '../mcp/client/transport/stdio/process-group.ts';
import { isLoopback } from '../net/addresses.ts';
import { QUOTA_HOLDER, workspaceIn } from '../routes/callers.ts';
import { LastLines, OUTPUT_PATH } from '../telemetry/last-lines.ts';
import type { Logger } from '../telemetry/log.ts';
import { recorded } from './recorded.ts';

export interface AdapterOptions {
  program: Program;
  /** Absent where all callers share one process. */
  homes?: Homes;
  host: string;
  port: number;
  /** The SHA-256, in hex, of the bearer token that callers must show. */
  tokenHash?: string;
  origins: string[];
  isolation: 'shared' | 'workspace' | 'pod';
  maxProcesses?: number;
  /** With this, callers are admitted by the memory that is in use. */
  memory?: MemoryGauge;
  idleTimeoutMs: number;
  startupTimeoutMs?: number;
  log: Logger;
}

export interface Adapter {
  port: number;
  /** Resolves if the program turns out never to work. */
  fatal: Promise<UpstreamFailure>;
  /** Lets running calls end first. */
  stop(): Promise<void>;
}

/** The gateway sends nothing more to a pod that is ending, so a suspended call is not worth a long wait. */
const ANSWER_PATIENCE_MS = 2000;
const STARTS_BEFORE_GIVING_UP = 3;
/** The pod's status gives the cause only once the adapter has ended, so slow failures are not all waited for. */
const FAILING_MS = 60_000;
const CONCLUSIVE = ['NotMcp', 'Unreachable'];

function fatalFailure(upstream: Upstream): Promise<UpstreamFailure> {
  let failedStarts = 0;
  const deadline = performance.now() + FAILING_MS;
  return new Promise((resolve) => {
    upstream.onFailedStart = (failure) => {
      const enough = ++failedStarts >= STARTS_BEFORE_GIVING_UP || performance.now() > deadline;
      if ((enough || CONCLUSIVE.includes(failure.reason)) && !upstream.catalogue.description) resolve(failure);
    };
  });
}

export async function startAdapter(options: AdapterOptions): Promise<Adapter> {
  const { program, homes, tokenHash, isolation, maxProcesses, memory, idleTimeoutMs, startupTimeoutMs, log } = options;
  if (tokenHash === undefined && !isLoopback(options.host)) {
    throw new Error(`on ${options.host} callers must show a token: set CORTEX_TOKEN, or pass --token-sha256`);
  }
  const upstream = new Upstream('stdio', log);
  const logHealth = healthLogger(log);
  upstream.onRead = () => logHealth(upstream);
  const problem = (): string | undefined =>
    upstream.health === 'ready' ? undefined : (upstream.failure?.message ?? 'the server is starting');

  const callerOf = (headers: IncomingHttpHeaders): Caller => {
    const caller = relayCaller(upstream, workspaceIn(headers), headers);
    if (!caller) throw new Refusal(503, CODE.unavailable, `Not ready: ${problem()}`);
    return recorded(caller, log);
  };
  const checkToken = ({ authorization }: IncomingHttpHeaders): void => {
    if (tokenHash !== undefined && hash('sha256', bearerToken(authorization) ?? '') !== tokenHash)
      throw new Refusal(401, CODE.unauthorized, "Send the adapter's token", { 'www-authenticate': 'Bearer' });
  };
  const mcp = new HttpServer({
    // With no token, a session id proves nothing that `initialize` would not give anyone.
    signingKey: () => tokenHash ?? 'cortex',
    quotaHolder: QUOTA_HOLDER,
    admit(headers) {
      checkToken(headers);
      return upstream.health === 'connecting'
        ? upstream.refresher.settled().then(() => callerOf(headers))
        : callerOf(headers);
    },
  });

  const app = createApp(() => (mcp.inFlight.draining ? 'stopping' : problem()));
  // With a token any Host is allowed, because a page that rebinds its DNS name still lacks the token.
  await guardOrigins(app, {
    allowsHost: () => tokenHash !== undefined,
    allowsOrigin: (one) => options.origins.includes(one),
  });
  mcp.mount(app, { prefixes: [''] });
  const output = new LastLines();
  // With no token, any user of this machine could read it.
  if (tokenHash !== undefined) app.get(OUTPUT_PATH, ({ headers }) => (checkToken(headers), output.lines));
  const onOutput = (line: string): void => {
    output.add(line);
    log.info({ stream: 'server' }, line);
  };
  const address = { transport: 'stdio', program, homes, onOutput } as const;
  // A workspace's own pod runs no more processes than it has callers, since its program may be one that cannot run twice.
  const sharing = { shared: isolation === 'shared', spare: isolation !== 'pod', onePerOwner: isolation === 'pod' };
  const pool = { address, ...sharing, maxProcesses, memory, idleTimeoutMs, startupTimeoutMs };
  upstream.setEndpoints({ direct: new Map([['local', pool]]) });

  return {
    fatal: fatalFailure(upstream),
    port: await listen(app, options),
    async stop() {
      await mcp.drain(ANSWER_PATIENCE_MS);
      await Promise.all([upstream.close(), app.close()]);
    },
  };
}
