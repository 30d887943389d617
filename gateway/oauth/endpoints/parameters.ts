// The parameters of an OAuth request, from its query or its form.
import type { FastifyRequest } from 'fastify';
import { OAuthError } from '../errors.ts';

export type Parameters = Partial<Record<string, string>>;

export function parametersOf({ method, url, body }: FastifyRequest): Parameters {
  const text = method === 'GET' ? url.replace(/^[^?]*/, '') : body;
  if (typeof text !== 'string') throw new OAuthError('invalid_request', 'Send application/x-www-form-urlencoded');
  // RFC 6749 takes a parameter with no value as absent.
  const pairs = [...new URLSearchParams(text)].filter(([, value]) => value !== '');
  if (new Map(pairs).size < pairs.length) throw new OAuthError('invalid_request', 'A parameter is given twice');
  return Object.fromEntries(pairs);
}

export function required(parameters: Parameters, name: string): string {
  const value = parameters[name];
  if (value === undefined) throw new OAuthError('invalid_request', `The parameter ${name} is missing`);
  return value;
}
