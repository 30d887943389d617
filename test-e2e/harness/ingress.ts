import { Agent, buildConnector, fetch as undiciFetch, type RequestInit } from 'undici';
import { unbracketed } from '../../net/addresses.ts';
import { published } from './environment.ts';

const url = published('E2E_INGRESS');
const [hostname, port] = [unbracketed(new URL(url).hostname), new URL(url).port];
const connect = buildConnector({});

const dispatcher = new Agent({
  connect: (options, callback) => connect({ ...options, hostname, port }, callback),
  headersTimeout: 0,
  bodyTimeout: 0,
});

export const ingress = {
  /** Where Traefik's `web` entry point listens. */
  url,
  /** Connects to Traefik whatever the URL's host is, and sends that host as `Host`. */
  fetch: ((target: string | URL, init?: RequestInit) =>
    undiciFetch(target, { ...init, dispatcher })) as unknown as typeof fetch,
};
