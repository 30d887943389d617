// The gateway that `tools` and `call` act on: the one that `--url` names, or else this user's `cortex dev`.
import { hashToken } from '../../routes/credentials.ts';
import { runningDev } from '../dev/record.ts';
import { Link, endpointOf, wasNotSent } from '../link/link.ts';
import { windowHeaders } from '../link/window.ts';
import { DEFAULT_PORT } from '../options.ts';

export interface GatewayArguments {
  url?: string;
  workspace?: string;
  output: 'text' | 'json';
}

export async function atGateway<T>(
  options: Omit<GatewayArguments, 'output'>,
  use: (link: Link) => Promise<T>,
): Promise<T> {
  const url = endpointOf(options.url ?? runningDev()?.origin ?? `http://127.0.0.1:${DEFAULT_PORT}`);
  // All commands in one folder count as one window, so that a server keeps its state from one to the next.
  const link = new Link(url, windowHeaders(url, hashToken(process.cwd()), options));
  return use(link).catch((error: unknown) => {
    if (!wasNotSent(error)) throw error;
    throw new Error(`no gateway answers at ${url.origin}; start cortex dev, or name the gateway with --url`);
  });
}
