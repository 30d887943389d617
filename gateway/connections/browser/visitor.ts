// Who has opened a connect link, and which servers they may log in to.
import type { FastifyRequest } from 'fastify';
import { Refusal } from '../../../mcp/protocol/errors.ts';
import { bearerToken } from '../../../mcp/server/http/app.ts';
import { grantedFilters } from '../../../routes/grants/grants.ts';
import type { ServerRoute, WorkspaceRoute } from '../../../routes/table.ts';
import { admits } from '../../auth/claims.ts';
import { ownerOf, sourceOf, type Principal } from '../../auth/principal.ts';
import { FEDERATED } from '../../auth/resources.ts';
import { exposedList } from '../../catalogue/exposed-list.ts';
import { pinOf } from '../../catalogue/transforms/pin.ts';
import type { Gateway } from '../../gateway.ts';
import { OAuthError } from '../../oauth/errors.ts';
import { personAccount, workspaceAccount } from '../connections.ts';
import { takesLogins, type Account } from '../records.ts';

/** The gateway's own refusals, of a token or an Origin, are then shown as a page too. */
export const asOAuthError = (error: unknown): unknown =>
  error instanceof Refusal ? new OAuthError('access_denied', error.message, error.status) : error;

export interface Visitor {
  account: Account;
  workspaces: WorkspaceRoute[];
}

export const visitorFor = ({ person, workspaces }: Principal): Visitor => ({
  account: person ? personAccount(person) : workspaceAccount(workspaces[0] as WorkspaceRoute),
  workspaces,
});

/**
 * A token comes from the page's form or as a Bearer. HTTP Basic is not taken, because a link can hold its password and
 * would then log in whoever clicks it.
 */
export async function visitorByToken(
  gateway: Gateway,
  { headers, ip }: FastifyRequest,
  typed?: string,
): Promise<Visitor> {
  try {
    const token = typed?.trim() ?? bearerToken(headers.authorization);
    return visitorFor(await gateway.authenticator.authenticate({ headers, reach: FEDERATED }, token));
  } catch (error) {
    gateway.refusals.note(error, sourceOf(headers, ip));
    throw error;
  }
}

/** Undefined when the request has no credential. */
export async function visitorOf(
  gateway: Gateway,
  request: FastifyRequest,
  typed?: string,
): Promise<Visitor | undefined> {
  const all = gateway.table?.workspaces ?? [];
  const hasToken = (typed ?? bearerToken(request.headers.authorization)) !== undefined;
  if (hasToken || all.some(({ anonymous }) => anonymous)) return visitorByToken(gateway, request, typed);
  const person = await gateway.browserLogin.personAt(request.headers);
  return person && { account: personAccount(person), workspaces: all.filter((one) => admits(one, person)) };
}

export function routesOf({ registry }: Gateway, { workspaces }: Visitor): ServerRoute[] {
  const isGranted = ({ name }: ServerRoute): boolean =>
    workspaces.some(({ grants }) => grantedFilters(grants, name).length > 0);
  return Array.from(registry.offered.values(), ({ route }) => route).filter(
    (route) => takesLogins(route) && isGranted(route),
  );
}

export function routeOf(gateway: Gateway, visitor: Visitor, server: string): ServerRoute {
  const route = routesOf(gateway, visitor).find(({ name }) => name === server);
  if (route) return route;
  throw new OAuthError('not_found', `You have no server named ${server} that takes a login`);
}

/** The pin that approves what the server lists to this visitor, which no status can show. */
export async function pinFor(
  { registry }: Gateway,
  { account, workspaces }: Visitor,
  server: string,
): Promise<string | undefined> {
  const [backend, owner] = [registry.offered.get(server), ownerOf(workspaces[0]?.name ?? '', account.person)];
  const own = backend?.logins?.accountOf(owner);
  await own?.use();
  if (!backend || !own?.listed) return undefined;
  return pinOf(own.upstream.catalogue.description, (kind) => exposedList(backend, kind, owner));
}
