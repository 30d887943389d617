// Requests to a gateway's console API: with the key of this user's `cortex dev`, or else with the caller's credential.
import { API_PATH } from '../../gateway/console/shapes.ts';
import { isLoopback } from '../../net/addresses.ts';
import { runningDev, type DevRecord } from '../dev/record.ts';
import type { Link, LinkRequest } from '../link/link.ts';
import { ask } from '../link/requests.ts';

export const devAt = ({ url }: Link): DevRecord | undefined =>
  isLoopback(url.hostname) && !process.env.CORTEX_TOKEN ? runningDev(url.port) : undefined;

export async function askConsole<T>(link: Link, path: string, request: LinkRequest = { method: 'GET' }): Promise<T> {
  const dev = devAt(link);
  // The MCP endpoint is what asks for a login.
  if (!dev) await ask(link, 'server/discover');
  const headers = dev && { authorization: `Bearer ${dev.key}` };
  const { statusCode, body } = await link.send({ ...request, path: API_PATH + path, headers });
  const answer = (await body.json().catch(() => ({}))) as { error?: { message?: string } };
  if (statusCode === 200) return answer as T;
  throw new Error(answer.error?.message ?? `${link.url.origin} shows this only to the user who started it`);
}
