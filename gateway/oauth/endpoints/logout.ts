// The page at which a person ends this browser's login, or all their logins.
import type { FastifyReply, FastifyRequest } from 'fastify';
import { labelOf } from '../../../routes/person.ts';
import { ACCOUNTS } from '../accounts.ts';
import type { BrowserLogin } from '../browser/browser-login.ts';
import { OAuthError } from '../errors.ts';
import { LIFE_MS } from '../limits.ts';
import type { Login } from '../login.ts';
import { html, sendPage } from '../browser/page.ts';
import { parametersOf } from './parameters.ts';
import type { Purpose } from '../seals.ts';

export const LOGOUT_PATH = '/oauth/logout';

/** Holds the browser's login, so that no other page can forge the form. */
const FORM: Purpose<string> = { name: 'logout forms', lifeMs: LIFE_MS.page };

export const logoutPage =
  (login: Login, browser: BrowserLogin) =>
  async (request: FastifyRequest, reply: FastifyReply): Promise<unknown> => {
    const session = await browser.sessionAt(request.headers);
    login.count(request, session?.person.id);
    if (!session) {
      const body = html`<p>
        This browser is not logged in. To end your clients' logins, <a href="${LOGOUT_PATH}?login=1">log in</a> first.
      </p>`;
      return request.url.endsWith('?login=1')
        ? browser.begin(request, reply, LOGOUT_PATH)
        : sendPage(reply, { title: 'Logged out', body });
    }
    const { key, person } = session;
    if (request.method === 'GET') {
      const body = html`<p>
          You are logged in as <b><bdi>${labelOf(person)}</bdi></b
          >.
        </p>
        <form method="post" action="${LOGOUT_PATH}">
          <input type="hidden" name="form" value="${await login.seals.seal(FORM, key.login)}" />
          <button name="answer" value="browser">Log out this browser</button>
          <button name="answer" value="all">Log out every browser and client</button>
        </form>`;
      return sendPage(reply, { title: 'Log out', body });
    }
    const { form, answer } = parametersOf(request);
    if ((await login.seals.open(FORM, form)) !== key.login)
      throw new OAuthError('access_denied', 'This page is too old, or was made for another browser. Open it again.');
    await (answer === 'all' ? login.store.take(ACCOUNTS, person.id) : login.accounts.end(key));
    browser.forget(reply);
    login.audit(request, 'logout', { person, client: answer === 'all' ? 'all' : 'browser' });
    return sendPage(reply, { title: 'Logged out', body: 'You are still logged in at your provider.' });
  };
