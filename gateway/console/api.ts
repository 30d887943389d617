// The console's API. It changes no resource.
import type { OutgoingHttpHeaders } from 'node:http';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { isObject, parseExact } from '../../json/exact.ts';
import { CORTEX_INFO, ownCall } from '../../mcp/protocol/call.ts';
import { encodeError } from '../../mcp/protocol/encode.ts';
import { CODE, Refusal, RpcError } from '../../mcp/protocol/errors.ts';
import { MODERN_VERSION } from '../../mcp/protocol/versions.ts';
import { CLIENT_HEADER } from '../../routes/callers.ts';
import { labelOf } from '../../routes/person.ts';
import { routesOf, visitorFor } from '../connections/browser/visitor.ts';
import { linkFor } from '../connections/links.ts';
import { loginKey } from '../connections/records.ts';
import type { Gateway } from '../gateway.ts';
import { toolError } from '../pipeline/context.ts';
import { decideCall, waitingCalls } from './approvals.ts';
import { denialsFor } from './denials.ts';
import { SHOWN_CALLS, callerOf } from './recent-calls.ts';
import { Servers } from './servers.ts';
import {
  API_PATH,
  type CallFilter,
  type Calls,
  type ClientConfig,
  type Connection,
  type Session,
  type Ways,
} from './shapes.ts';
import { viewerOf, type Viewer } from './viewer.ts';

export interface ConsoleOptions {
  /** Under `cortex dev`, the secret in the printed link. */
  key?: string;
  /** What each client needs to reach this gateway. `needsToken` is set where nobody can log in. */
  clientConfigs: (needsToken: boolean) => ClientConfig[];
}

type Request = FastifyRequest<{ Params: { name: string }; Querystring: Record<string, unknown>; Body?: Buffer }>;
type Handler = (viewer: Viewer, request: Request, reply: FastifyReply) => unknown;

/** It has a path of its own, so that a gateway which does not know dry runs refuses one, and does not run it. */
const DRY_RUN = '/dry-runs/:name';
const MAX_BODY_BYTES = 1024 * 1024;
const CLIENT = { version: MODERN_VERSION, capabilities: {}, info: { ...CORTEX_INFO, name: 'cortex console' } };

function found<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Refusal(404, CODE.invalidRequest, `There is no such ${what}`);
  return value;
}

const callerFor = ({ isAdmin, principal: { person, workspaces } }: Viewer): string | undefined =>
  isAdmin ? undefined : callerOf(person, workspaces[0]);

export function filterIn(query: Record<string, unknown>): CallFilter & { caller?: string } {
  const given = Object.entries(query).filter(([, value]) => typeof value === 'string');
  return Object.fromEntries(given);
}

async function callsOf({ recentCalls, peers }: Gateway, viewer: Viewer, { query }: Request): Promise<Calls> {
  const { server, outcome, text } = filterIn(query);
  const [caller, filter] = [callerFor(viewer), { server, outcome, text }];
  const others = (await peers?.recentCalls({ ...filter, caller })) ?? [];
  const calls = [...recentCalls.list(caller, filter), ...others.flatMap((some) => some ?? [])];
  return {
    calls: calls.sort((a, b) => b.at - a.at).slice(0, SHOWN_CALLS),
    silent: others.filter((some) => !some).length,
  };
}

/** The call takes the way of any other, so grants, guardrails, limits and the audit hold for it. */
async function tryTool(
  gateway: Gateway,
  { principal }: Viewer,
  { body, params, routeOptions }: Request,
  reply: FastifyReply,
): Promise<FastifyReply> {
  const given = await Promise.try(() => parseExact(body ?? '{}')).catch(() => undefined);
  if (!isObject(given)) throw new Refusal(400, CODE.invalidParams, 'The arguments must be a JSON object');
  const caller = gateway.callerFor(principal, undefined, { [CLIENT_HEADER]: 'console' });
  const call = ownCall(
    'tools/call',
    { name: params.name, arguments: given },
    { client: CLIENT, dryRun: routeOptions.url === API_PATH + DRY_RUN },
  );
  const { inFlight } = gateway.mcp;
  const writer = inFlight.writer(caller, reply.hijack().raw, reply.getHeaders() as OutgoingHttpHeaders);
  writer.canStream = writer.mustStream = false;
  writer.onAbandon = () => call.cancellation.cancel();
  try {
    writer.finish((await inFlight.run(caller, call, body?.length ?? 0)).parts());
  } catch (error) {
    const { code, message } = RpcError.from(error);
    // Once a keep-alive has gone out, the status can no longer say that the call failed.
    if (writer.begun) writer.finish(toolError(message).parts());
    else writer.finish([encodeError(undefined, new RpcError(code, message))], 422);
  }
  return reply;
}

function connectionsOf(gateway: Gateway, { principal }: Viewer): Connection[] {
  if (principal.workspaces.length === 0) return [];
  const [{ connections, registry }, visitor] = [gateway, visitorFor(principal)];
  return routesOf(gateway, visitor).flatMap((route) => {
    const connected = !!connections.login(loginKey(route, visitor.account.id));
    const wanted = connected || registry.offered.get(route.name)?.logins?.required;
    return wanted ? { server: route.name, connected, link: linkFor(connections, route.name, visitor.account) } : [];
  });
}

export function serveApi(app: FastifyInstance, gateway: Gateway, { key, clientConfigs }: ConsoleOptions): void {
  const isOpen = (): boolean => gateway.table?.workspaces.some(({ anonymous }) => anonymous) ?? false;
  const ways = (): Ways['ways'] => (isOpen() ? ['link'] : gateway.login.available ? ['login', 'token'] : ['token']);
  app.decorateRequest('viewer', null);
  app.addHook('onRequest', async (request, reply) => {
    const viewer = await viewerOf(gateway, request, key);
    reply.header('cache-control', 'no-store');
    return viewer ? request.setDecorator('viewer', viewer) : reply.code(401).send({ ways: ways() } satisfies Ways);
  });
  const route = (method: 'GET' | 'POST' | 'DELETE', url: string, handler: Handler): unknown =>
    app.route({
      method,
      url,
      bodyLimit: MAX_BODY_BYTES,
      handler: (request, reply) => handler(request.getDecorator('viewer'), request as Request, reply),
    });

  route('GET', '/session', ({ principal: { person, workspaces }, isAdmin }): Session => ({
    person: person && labelOf(person),
    workspaces: workspaces.map(({ name }) => name),
    isAdmin,
    isLocal: key !== undefined,
  }));
  route('GET', '/servers', (viewer) => new Servers(gateway, viewer).list());
  route('GET', '/servers/:name', async (viewer, { params }) =>
    found(await new Servers(gateway, viewer).detail(params.name), 'server'),
  );
  route('POST', '/tools/:name', (viewer, request, reply) => tryTool(gateway, viewer, request, reply));
  route('POST', DRY_RUN, (viewer, request, reply) => tryTool(gateway, viewer, request, reply));
  route('GET', '/approvals', (viewer, request) => waitingCalls(gateway, viewer, request));
  route('POST', '/approvals/:name', (viewer, request) => decideCall(gateway, viewer, request, true));
  route('DELETE', '/approvals/:name', (viewer, request) => decideCall(gateway, viewer, request, false));
  route('GET', '/calls', (viewer, request) => callsOf(gateway, viewer, request));
  route('GET', '/calls/:name', (viewer, { params }) =>
    found(gateway.recentCalls.detail(callerFor(viewer), params.name), 'call any more'),
  );
  route('GET', '/denials', (viewer) => denialsFor(gateway, viewer));
  route('GET', '/connections', (viewer) => connectionsOf(gateway, viewer));
  route('DELETE', '/connections/:name', async ({ principal }, { params }) => ({
    removed: await gateway.connections.disconnect(params.name, visitorFor(principal).account.id, {
      ...principal.source,
    }),
  }));
  route('GET', '/clients', ({ principal }) => clientConfigs(!isOpen() && !principal.person));
}
