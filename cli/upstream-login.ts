// `cortex login` and `cortex logout`: connect or forget an account at a server, through a gateway that is running.
import { setTimeout as sleep } from 'node:timers/promises';
import type { LoginStatus } from '../gateway/connections/browser/routes.ts';
import { outboundAgent } from '../net/outbound.ts';
import { openInBrowser } from './browser.ts';

export interface LoginArguments {
  url: string;
  browser?: boolean;
}

const WAIT_MINUTES = 10;
const POLL_MS = 1000;

const agent = outboundAgent({});

async function ask<T>(method: 'GET' | 'DELETE', server: string, url: string): Promise<T> {
  const [{ origin }, { CORTEX_TOKEN: token }] = [new URL(url), process.env];
  const path = `/oauth/connect/${encodeURIComponent(server)}/login`;
  const headers = token ? { authorization: `Bearer ${token.trim()}` } : {};
  const { statusCode, body } = await agent.request({ origin, path, method, headers }).catch(() => {
    throw new Error(`no gateway answers at ${origin}; start cortex dev, or name the gateway with --url`);
  });
  const answer = (await body.json().catch(() => undefined)) as (T & { error_description?: string }) | undefined;
  if (statusCode === 200 && answer) return answer;
  if (statusCode === 401 && !token) throw new Error("this gateway needs a token: put the workspace's in CORTEX_TOKEN");
  throw new Error(answer?.error_description ?? `${origin} has no server named ${server} (HTTP ${statusCode})`);
}

export async function logIn(server: string, { url, browser }: LoginArguments): Promise<void> {
  const { link, login: earlier } = await ask<LoginStatus>('GET', server, url);
  console.log(`Log in to ${server} at:\n  ${link}`);
  if (browser) openInBrowser(link);
  for (const until = Date.now() + WAIT_MINUTES * 60_000; Date.now() < until;) {
    await sleep(POLL_MS);
    const { login = earlier } = await ask<LoginStatus>('GET', server, url);
    if (login !== earlier) return console.log(`Logged in to ${server}.`);
  }
  throw new Error(`nobody logged in within ${WAIT_MINUTES} minutes`);
}

export async function logOut(server: string, { url }: LoginArguments): Promise<void> {
  const { removed } = await ask<{ removed: boolean }>('DELETE', server, url);
  console.log(removed ? `Logged out of ${server}.` : `There is no login to ${server}.`);
}
