// The paths of logging in. None of them needs a credential.
import type { FastifyInstance } from 'fastify';
import { EVERYWHERE, RESOURCE_METADATA_PATH, reachOfPath } from '../../auth/resources.ts';
import { SCOPE } from '../access-tokens.ts';
import { AUTHORIZE_PATH, Authorization } from './authorize.ts';
import { CALLBACK_PATH, type BrowserLogin } from '../browser/browser-login.ts';
import { GRANT_TYPES, register } from './clients.ts';
import { sendError } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import type { Login } from '../login.ts';
import { LOGOUT_PATH, logoutPage } from './logout.ts';
import { ROUTE_PATH, RouteLogin } from '../browser/route-login.ts';
import { issueTokens, revokeToken } from './token.ts';

const [TOKEN_PATH, REGISTER_PATH, REVOKE_PATH] = ['/oauth/token', '/oauth/register', '/oauth/revoke'];
const FORM = 'application/x-www-form-urlencoded';

/** RFC 9728. Some clients insist that `resource` is the very URL that they were given. */
function serveResourceMetadata(app: FastifyInstance, login: Login): void {
  app.get(`${RESOURCE_METADATA_PATH}*`, ({ headers, url }, reply) => {
    const path = url.slice(RESOURCE_METADATA_PATH.length).replace(/\?.*/s, '');
    const [reach, { oidc, available, origin, resources }] = [reachOfPath(path), login];
    if (!oidc || reach === undefined) return reply.callNotFound();
    return {
      resource: resources.originOf(headers) + (reach === EVERYWHERE ? '' : path),
      resource_name: 'Cortex',
      authorization_servers: [available ? origin : oidc.settings.issuer],
      scopes_supported: login.clientScopes,
      bearer_methods_supported: ['header'],
    };
  });
}

/** RFC 8414. */
const serverMetadata = ({ origin, provider }: Login): object => ({
  issuer: origin,
  authorization_endpoint: origin + AUTHORIZE_PATH,
  token_endpoint: origin + TOKEN_PATH,
  registration_endpoint: origin + REGISTER_PATH,
  revocation_endpoint: origin + REVOKE_PATH,
  scopes_supported: [SCOPE],
  response_types_supported: ['code'],
  response_modes_supported: ['query'],
  grant_types_supported: GRANT_TYPES,
  code_challenge_methods_supported: ['S256'],
  token_endpoint_auth_methods_supported: ['none'],
  revocation_endpoint_auth_methods_supported: ['none'],
  client_id_metadata_document_supported: provider.settings.clientDocuments !== false,
  authorization_response_iss_parameter_supported: true,
});

function serveEndpoints(app: FastifyInstance, login: Login, browser: BrowserLogin): void {
  const [authorization, routes] = [new Authorization(login, browser), new RouteLogin(login)];
  const [small, logout] = [{ bodyLimit: LIMITS.bodyBytes }, logoutPage(login, browser)];
  app.get('/.well-known/oauth-authorization-server', () => serverMetadata(login));
  app.post(REGISTER_PATH, small, async (request, reply) => {
    login.count(request);
    const registration = await register(login, request.body);
    return reply.code(201).send(registration);
  });
  app.get(AUTHORIZE_PATH, (request, reply) => authorization.ask(request, reply));
  app.post(AUTHORIZE_PATH, small, (request, reply) => authorization.answer(request, reply));
  app.get(CALLBACK_PATH, (request, reply) => browser.finish(request, reply));
  app.post(TOKEN_PATH, small, (request) => issueTokens(login, request));
  app.post(REVOKE_PATH, small, (request) => revokeToken(login, request));
  app.get(ROUTE_PATH, (request, reply) => routes.depart(browser, request, reply));
  app.get(LOGOUT_PATH, logout);
  app.post(LOGOUT_PATH, small, logout);
}

export async function serveLogin(root: FastifyInstance, login: Login, browser: BrowserLogin): Promise<void> {
  serveResourceMetadata(root, login);
  // A plugin keeps its parser and its errors to itself, so the MCP endpoints go on refusing forms.
  await root.register((app, _options, done) => {
    app.addContentTypeParser(FORM, { parseAs: 'string' }, (_request, body, parsed) => parsed(null, body));
    app.setErrorHandler((error, _request, reply) => sendError(reply, error, login.log));
    app.addHook('onRequest', (_request, reply, next) => {
      reply.header('cache-control', 'no-store');
      next(login.available ? undefined : login.whyUnavailable());
    });
    serveEndpoints(app, login, browser);
    done();
  });
}
