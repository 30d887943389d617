// Host and Origin checks, which keep web pages and rebound DNS names out, and CORS for the origins that are let in.
import cors from '@fastify/cors';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { isLoopback } from '../../../net/addresses.ts';
import { CODE, Refusal, quoted } from '../../protocol/errors.ts';
import { PROBES } from './app.ts';

export interface OriginPolicy {
  /** Given a name in lower case, with no port. Loopback names are always allowed. */
  allowsHost(name: string): boolean;
  allowsOrigin(origin: string): boolean;
  /** Paths below this judge Origin themselves, and get no CORS. */
  exempt?: string;
}

const isExempt = (url: string, { exempt }: OriginPolicy): boolean => exempt !== undefined && url.startsWith(exempt);

function refusalFor({ headers, url }: FastifyRequest, policy: OriginPolicy): Refusal | undefined {
  const { host = '', origin } = headers;
  const name = host.replace(/\.?(:\d+)?$/, '').toLowerCase();
  if (!isLoopback(name) && !policy.allowsHost(name) && !PROBES.includes(url)) {
    return new Refusal(403, CODE.denied, `Host ${quoted(name)} is not among the allowed hosts`);
  }
  if (origin === undefined || isExempt(url, policy)) return undefined;
  if (policy.allowsOrigin(origin) || URL.parse(origin)?.host === host) return undefined;
  return new Refusal(403, CODE.denied, `Origin ${quoted(origin)} is not among the allowed origins`);
}

export async function guardOrigins(app: FastifyInstance, policy: OriginPolicy): Promise<void> {
  app.addHook('onRequest', (request, _reply, done) => done(refusalFor(request, policy)));
  const allowed = {
    origin: true,
    methods: ['GET', 'POST', 'DELETE'],
    exposedHeaders: ['mcp-session-id', 'www-authenticate', 'retry-after'],
    maxAge: 600,
  };
  await app.register(cors, {
    delegator: ({ headers, url }, done) =>
      done(null, headers.origin === undefined || isExempt(url, policy) ? { origin: false } : allowed),
  });
}
