// Traefik's ForwardAuth asks here whether a browser may reach a workspace's port or a server's own pages.
import type { IncomingHttpHeaders } from 'node:http';
import type { FastifyInstance } from 'fastify';
import { SignJWT } from 'jose';
import { CODE, Refusal } from '../../mcp/protocol/errors.ts';
import { bearerToken } from '../../mcp/server/http/app.ts';
import { WORKSPACE_HEADER } from '../../routes/callers.ts';
import { serverCredential } from '../../routes/credentials.ts';
import type { Principal } from '../auth/principal.ts';
import { EVERYWHERE } from '../auth/resources.ts';
import type { Gateway } from '../gateway.ts';

export const FORWARD_AUTH_PATH = '/_auth/';

/** A browser asks its user for a Basic password, and the token is that password. */
function tokenIn(authorization: string | undefined): string | undefined {
  const basic = /^basic +(\S+)$/i.exec(authorization ?? '')?.[1];
  if (basic === undefined) return bearerToken(authorization);
  const pair = Buffer.from(basic, 'base64').toString();
  return pair.slice(pair.indexOf(':') + 1).trim();
}

/** A browser repeats a Basic password by itself, so another site could act with it. Following a link is harmless. */
function isCrossSite(headers: IncomingHttpHeaders): boolean {
  const { 'sec-fetch-site': site, origin } = headers;
  if (site === undefined) return origin !== undefined && URL.parse(origin)?.host !== headers['x-forwarded-host'];
  const followsLink = headers['sec-fetch-dest'] === 'document' && headers['x-forwarded-method'] === 'GET';
  return site !== 'same-origin' && site !== 'none' && !followsLink;
}

const challenge = (message: string): Refusal =>
  new Refusal(401, CODE.unauthorized, message, {
    'www-authenticate': 'Basic realm="Cortex: the password is your workspace token"',
  });

async function principalOf(gateway: Gateway, headers: IncomingHttpHeaders): Promise<Principal> {
  if (isCrossSite(headers)) throw new Refusal(403, CODE.denied, "Another site's page may not call this one");
  try {
    return await gateway.authenticator.authenticate({ headers, reach: EVERYWHERE }, tokenIn(headers.authorization));
  } catch (error) {
    throw error instanceof Refusal && error.status === 401
      ? challenge("Give a workspace's token as the password")
      : error;
  }
}

export function serveForwardAuth(app: FastifyInstance, gateway: Gateway): void {
  type Named = { Params: { name: string } };

  // Traefik replaces Authorization with the answer's, so an answer with none keeps the token from the app.
  app.get<Named>(`${FORWARD_AUTH_PATH}workspace/:name`, async ({ headers, params }, reply) => {
    const workspace = (await principalOf(gateway, headers)).workspaces.find(({ name }) => name === params.name);
    if (!workspace) throw challenge("This needs another workspace's token");
    return reply.header(WORKSPACE_HEADER, workspace.name).send();
  });

  // A workspace can ask here too, so the answer is a pass for that workspace alone, and never the server's credential.
  app.get<Named>(`${FORWARD_AUTH_PATH}server/:name`, async ({ headers, params: { name } }, reply) => {
    const { workspaces, person } = await principalOf(gateway, headers);
    const granted = workspaces
      .map((workspace) => gateway.views.granted({ workspace, person, only: name }))
      .find(Boolean);
    if (!granted || !gateway.table) throw challenge('This needs the token of a workspace that was granted the server');
    const { workspace } = granted;
    // The server reads the pass, so it names the person only if the server's spec asks.
    const named = granted.backends()[0]?.route?.forwardIdentity ? person?.id : undefined;
    const pass = await new SignJWT({ tools: granted.entries('tools').map((tool) => tool.name), person: named })
      .setProtectedHeader({ alg: 'HS256' })
      .setSubject(workspace.name)
      .setAudience(name)
      .setExpirationTime('1m')
      .sign(Buffer.from(serverCredential(gateway.table.key, name)));
    return reply.headers({ [WORKSPACE_HEADER]: workspace.name, authorization: `Bearer ${pass}` }).send();
  });
}
