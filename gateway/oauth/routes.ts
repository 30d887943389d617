// The paths of logging in. None of them needs a credential.
import type { FastifyInstance } from 'fastify';
import { EVERYWHERE, RESOURCE_METADATA_PATH, reachOfPath } from '../auth/resources.ts';
import { CALLBACK_PATH, type BrowserLogin } from './browser-login.ts';
import { sendError } from './errors.ts';
import type { Login } from './login.ts';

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

export async function serveLogin(root: FastifyInstance, login: Login, browser: BrowserLogin): Promise<void> {
  serveResourceMetadata(root, login);
  // A plugin keeps its parser and its errors to itself, so the MCP endpoints go on refusing forms.
  await root.register((app, _options, done) => {
    app.setErrorHandler((error, _request, reply) => sendError(reply, error, login.log));
    app.get(CALLBACK_PATH, (request, reply) => browser.finish(request, reply));
    done();
  });
}
