// Requests to a gateway's console API: with the key of this user's `cortex dev`, or else with the caller's credential.
import { API_PATH, type Ways } from '../../gateway/console/shapes.ts';
import { isLoopback } from '../../net/addresses.ts';
import { runningDev, type DevRecord } from '../dev/record.ts';
import type { Link, LinkRequest } from '../link/link.ts';
import { ask } from '../link/requests.ts';

export const devAt = ({ url }: Link): DevRecord | undefined =>
  isLoopback(url.hostname) && !process.env.CORTEX_TOKEN ? runningDev(url.port) : undefined;

async function hasLogin(link: Link): Promise<boolean> {
  const { body } = await link.send({ method: 'GET', path: `${API_PATH}/session` });
  return ((await body.json()) as Partial<Ways>).ways?.includes('login') ?? false;
}

export async function askConsole<T>(link: Link, path: string, request: LinkRequest = { method: 'GET' }): Promise<T> {
  // Rules and approvals go by who the person is, and the key names nobody.
  const isPersonal = !path.startsWith('/servers') && devAt(link) !== undefined && (await hasLogin(link));
  const dev = isPersonal ? undefined : devAt(link);
  // The MCP endpoint is what asks for a login.
  if (!dev) await ask(link, 'server/discover');
  const headers = dev && { authorization: `Bearer ${dev.key}` };
  const { statusCode, body } = await link.send({ ...request, path: API_PATH + path, headers });
  const answer = (await body.json().catch(() => ({}))) as { error?: { message?: string } };
  if (statusCode === 200) return answer as T;
  throw new Error(answer.error?.message ?? `${link.url.origin} shows this only to the user who started it`);
}
