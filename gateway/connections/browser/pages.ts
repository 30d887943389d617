// The pages on which a caller connects an account at a server, or disconnects it.
import { labelOf } from '../../../routes/person.ts';
import type { ServerRoute } from '../../../routes/table.ts';
import { html, type Html, type Page } from '../../oauth/browser/page.ts';
import { CONNECT_PATH, type Link } from '../links.ts';
import type { Account } from '../records.ts';

const form = (content: Html): Html => html`<form method="post">${content}</form>`;
const CONNECT = html`<button name="action" value="connect">Log in</button>`;
const DISCONNECT = html`<button name="action" value="disconnect">Disconnect</button>`;

const sharing = (workspace: string, server: string): Html =>
  html`<p>
    <b>Everyone who has the token of workspace ${workspace} will act as you at ${server}.</b> If someone else sent you
    this link or the token, close this page.
  </p>`;

export function tokenPage({ server, workspace }: Link): Page {
  const label = workspace === undefined ? 'Your token for Cortex' : `The token of workspace ${workspace}`;
  const field = html`<p>
    <label>${label}<br /><input type="password" name="token" required autocomplete="off" /></label>
  </p>`;
  const warning =
    workspace === undefined
      ? html`<p>Everyone who has that token will act as you at ${server}.</p>`
      : sharing(workspace, server);
  return { title: `Log in to ${server}`, body: html`${warning}${form(html`${field}${CONNECT}${DISCONNECT}`)}` };
}

export function confirmationPage(
  { name, target }: ServerRoute,
  { person, workspace = '' }: Account,
  connected: boolean,
  pin?: string,
): Page {
  const place = target.kind === 'url' ? new URL(target.url).host : "a pod in Cortex's cluster";
  const whose = person
    ? html`<p>You are ${labelOf(person)} at Cortex. Only your own calls will use this login.</p>`
    : sharing(workspace, name);
  const state = connected ? html`<p>An account is connected already. A new login replaces it.</p>` : html``;
  const buttons = form(connected ? html`${CONNECT}${DISCONNECT}` : CONNECT);
  const digest =
    pin === undefined
      ? html``
      : html`<details>
          <summary>The digest of its lists, for spec.tools.pin</summary>
          ${pin}
        </details>`;
  return {
    title: `Log in to ${name}`,
    body: html`${whose}
      <p>Its token will be sent only to ${place}.</p>
      ${state}${buttons}${digest}`,
  };
}

export function listPage(servers: { name: string; connected: boolean }[]): Page {
  const title = 'Your logins to servers';
  if (servers.length === 0) return { title, body: 'None of your servers needs a login.' };
  const items = servers.map(
    ({ name, connected }) =>
      html`<li><a href="${CONNECT_PATH}/${name}">${name}</a>: ${connected ? 'connected' : 'not connected'}</li>`,
  );
  return {
    title,
    body: html`<ul>
      ${items.reduce((all, item) => html`${all}${item}`)}
    </ul>`,
  };
}
