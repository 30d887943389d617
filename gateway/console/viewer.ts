// Who is looking at the console: the user of `cortex dev`, a person, or the holder of a workspace's token.
import type { FastifyRequest } from 'fastify';
import { bearerToken } from '../../mcp/server/http/app.ts';
import { WORKSPACE_HEADER } from '../../routes/callers.ts';
import { hashToken } from '../../routes/credentials.ts';
import { sourceOf, type Principal } from '../auth/principal.ts';
import { EVERYWHERE, FEDERATED } from '../auth/resources.ts';
import type { Gateway } from '../gateway.ts';

export interface Viewer {
  /** Whom a call from the console is made as. */
  principal: Principal;
  isAdmin: boolean;
}

/** The user of `cortex dev` owns its files, and so may act as each workspace in them. */
function owner({ table }: Gateway, { headers }: FastifyRequest): Viewer {
  const named = headers[WORKSPACE_HEADER];
  const all = table?.workspaces.toSorted((a, b) => (a.name < b.name ? -1 : 1)) ?? [];
  const workspaces = all.filter(({ name }) => named === undefined || name === named);
  return { principal: { workspaces, credentialId: 'console', isValid: () => true }, isAdmin: true };
}

async function principalOf(gateway: Gateway, { headers }: FastifyRequest): Promise<Principal | undefined> {
  const { authenticator, browserLogin, login } = gateway;
  // Where every caller is admitted, any user of the machine would be. Only the printed link opens that console.
  if (gateway.table?.workspaces.some(({ anonymous }) => anonymous)) return undefined;
  if (headers.authorization !== undefined) return authenticator.authenticate({ headers, reach: FEDERATED });
  const session = await browserLogin.sessionAt(headers);
  const account = session && login.accounts.get(session.key);
  const identity = account && login.accessTokens.identityOf(session.key, account, EVERYWHERE);
  return identity && authenticator.principalOf(identity, { headers, reach: EVERYWHERE });
}

/** Undefined when the request has no credential that the console takes. */
export async function viewerOf(gateway: Gateway, request: FastifyRequest, key?: string): Promise<Viewer | undefined> {
  const source = sourceOf(request.headers, request.ip);
  const token = bearerToken(request.headers.authorization);
  const isOwner = key !== undefined && token !== undefined && hashToken(token) === hashToken(key);
  const { principal, isAdmin } = isOwner ? owner(gateway, request) : await asCaller(gateway, request);
  return principal && { principal: { ...principal, source }, isAdmin };
}

async function asCaller(gateway: Gateway, request: FastifyRequest): Promise<Partial<Viewer> & { isAdmin: boolean }> {
  const principal = await principalOf(gateway, request).catch((error: unknown) => {
    gateway.refusals.note(error, sourceOf(request.headers, request.ip));
    throw error;
  });
  const admins = gateway.table?.access.oidc?.adminGroups ?? [];
  return { principal, isAdmin: principal?.person?.groups.some((group) => admins.includes(group)) ?? false };
}
