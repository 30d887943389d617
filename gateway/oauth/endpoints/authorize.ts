// The authorization endpoint. The person logs in first, and is then asked about each client, every time.
import type { FastifyReply, FastifyRequest } from 'fastify';
import { hashToken } from '../../../routes/credentials.ts';
import { labelOf, type Person } from '../../../routes/person.ts';
import { EVERYWHERE, FEDERATED, type Reach } from '../../auth/resources.ts';
import { ACCOUNTS, newLoginKey } from '../accounts.ts';
import type { BrowserLogin } from '../browser/browser-login.ts';
import { findClient, type Client } from './clients.ts';
import { OAuthError } from '../errors.ts';
import { LIFE_MS } from '../limits.ts';
import type { Login } from '../login.ts';
import { html, redirect, sendPage, type Page } from '../browser/page.ts';
import { parametersOf, required, type Parameters } from './parameters.ts';
import { isRegistered } from './redirects.ts';
import type { Purpose } from '../seals.ts';
import { CODE, reachIn } from './token.ts';

export const AUTHORIZE_PATH = '/oauth/authorize';

/** A request that was found valid, while the person decides. */
interface Asked {
  /** The browser's login. The answer counts from no other, which also stops a forged form. */
  browser: string;
  clientHash: string;
  clientLabel: string;
  redirectUri: string;
  challenge: string;
  reach: Reach;
  state?: string;
}

const CONSENT: Purpose<Asked> = { name: 'consent forms', lifeMs: LIFE_MS.page };

const WIDE_REACHES = new Map([
  [FEDERATED, 'all your servers'],
  [EVERYWHERE, "all your servers and your workspaces' web pages"],
]);

function challengeIn(parameters: Parameters): string {
  if (parameters.response_type !== 'code')
    throw new OAuthError('unsupported_response_type', 'response_type must be code');
  const { code_challenge: challenge = '', code_challenge_method: method } = parameters;
  if (method === 'S256' && /^[\w-]{43}$/.test(challenge)) return challenge;
  throw new OAuthError('invalid_request', 'The client must use PKCE, with code_challenge_method S256');
}

function redirectIn({ redirect_uri: given }: Parameters, { redirects }: Client): string {
  const uri = given ?? (redirects.length === 1 ? redirects[0] : undefined);
  if (uri !== undefined && isRegistered(uri, redirects)) return uri;
  throw new OAuthError('invalid_request', 'The redirect_uri is not one that this client has registered');
}

function consentPage(person: Person, client: Client, { redirectUri, reach }: Asked, form: string): Page {
  const { protocol, host } = new URL(redirectUri);
  const what = WIDE_REACHES.get(reach) ?? `the server ${reach}`;
  const known = client.document
    ? html`It is described by <b>${new URL(client.document).host}</b>.`
    : html`The client chose its name itself.`;
  const where =
    protocol === 'https:'
      ? html`The access goes to the site <b>${host}</b>.`
      : html`The access goes to a program on this computer, at <b>${protocol}//${host}</b>. Any program can claim to be
          this client.`;
  const body = html`<p>
      <b><bdi>${client.name}</bdi></b> asks to use ${what} as <b><bdi>${labelOf(person)}</bdi></b
      >. ${known}
    </p>
    <p>${where}</p>
    <p>Allow it only if you began this login yourself, just now.</p>
    <form method="post" action="${AUTHORIZE_PATH}">
      <input type="hidden" name="form" value="${form}" />
      <button name="answer" value="deny">Deny</button><button name="answer" value="allow">Allow</button>
    </form>`;
  return { title: 'Let this client act as you?', body };
}

export class Authorization {
  readonly #login: Login;
  readonly #browser: BrowserLogin;

  constructor(login: Login, browser: BrowserLogin) {
    this.#login = login;
    this.#browser = browser;
  }

  /** A fault is shown and never sent to the client's URL, since anyone could register one to redirect people there. */
  async ask(request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    const login = this.#login;
    const parameters = parametersOf(request);
    const [id, challenge] = [required(parameters, 'client_id'), challengeIn(parameters)];
    const reach = reachIn(login, parameters) ?? EVERYWHERE;
    const session = await this.#browser.sessionAt(request.headers);
    if (!session) return this.#browser.begin(request, reply, request.url);

    // Only now is a document fetched, so nobody makes the gateway send a request without logging in.
    const { person, key } = session;
    login.count(request, person.id);
    try {
      const client = await findClient(login, id);
      const names = { clientHash: hashToken(id), clientLabel: (client.document ?? client.name).slice(0, 200) };
      const redirectUri = redirectIn(parameters, client);
      const asked = { browser: key.login, ...names, redirectUri, challenge, reach, state: parameters.state };
      return sendPage(reply, consentPage(person, client, asked, await login.seals.seal(CONSENT, asked)));
    } catch (error) {
      throw error instanceof OAuthError ? login.refused(request, error, { person }) : error;
    }
  }

  async answer(request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
    const login = this.#login;
    const { form, answer } = parametersOf(request);
    const [asked, session] = [await login.seals.open(CONSENT, form), await this.#browser.sessionAt(request.headers)];
    login.count(request, session?.person.id);
    if (!session || asked?.browser !== session.key.login) {
      const message = 'This question was put to another browser, or too long ago. Start the login again.';
      throw login.refused(request, new OAuthError('access_denied', message), { person: session?.person });
    }
    const { person } = session;
    const denied = { person, client: asked.clientLabel, reason: 'The person denied the client' };
    if (answer !== 'allow') login.audit(request, 'login refused', denied);
    const result = answer === 'allow' ? { code: await this.#code(person, asked) } : { error: 'access_denied' };
    const to = new URL(asked.redirectUri);
    for (const [name, value] of Object.entries({ ...result, state: asked.state, iss: login.origin }))
      if (value !== undefined) to.searchParams.set(name, value);
    return redirect(reply, to);
  }

  /** The login is stored at once, and lapses with its code unless that is redeemed. */
  async #code(person: Person, { clientHash, clientLabel, redirectUri, challenge, reach }: Asked): Promise<string> {
    const { store, accounts, seals } = this.#login;
    const [key, now] = [newLoginKey(person), Date.now()];
    const added = {
      [key.login]: { createdAt: now, expiresAt: now + LIFE_MS.code, client: clientLabel, generation: 0 },
    };
    await store.update(ACCOUNTS, person.id, (account) => account && accounts.withLogins(account, added));
    return seals.seal(CODE, { ...key, clientHash, reach, generation: 0, redirectUri, challenge });
  }
}
