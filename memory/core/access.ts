// Who may connect to a memory service: the holder of the credential, or with none set, programs on this machine.
import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isLoopback } from '../../net/addresses.ts';
import { ApiError } from './api-error.ts';
import type { Holder } from './holder.ts';
import { personId, workspaceName } from './schemas.ts';

export const WORKSPACE_HEADER = 'x-cortex-workspace';
export const PERSON_HEADER = 'x-cortex-person-id';

export const unauthorized = (): ApiError =>
  new ApiError(401, "Memory is reached through the gateway: this request lacks the gateway's credential");

export const bearerOf = ({ authorization = '' }: IncomingHttpHeaders): string =>
  authorization.replace(/^bearer +/i, '');

export const showsCredential = (headers: IncomingHttpHeaders, credential: string): boolean =>
  timingSafeEqual(hash('sha256', bearerOf(headers), 'buffer'), hash('sha256', credential, 'buffer'));

/** With no credential set, only this check keeps out a web page, or a DNS name that was rebound to this machine. */
export function refuseOtherSites({ host = '', origin }: IncomingHttpHeaders): void {
  if (!isLoopback(host.replace(/:\d+$/, '').toLowerCase())) {
    throw new ApiError(403, 'With no credential set, memory answers only to a loopback host name');
  }
  if (origin !== undefined && URL.parse(origin)?.host !== host) {
    throw new ApiError(403, 'Pages of another origin may not call memory');
  }
}

export function holderIn(claims: { workspace: unknown; person?: unknown }): Holder {
  const { data: workspace } = workspaceName.safeParse(claims.workspace);
  if (workspace === undefined)
    throw new ApiError(401, 'The request names no workspace: call memory through the gateway');
  const { data: person, error } = personId.optional().safeParse(claims.person);
  if (error) throw new ApiError(401, 'The request names a person by something other than their id');
  return { workspace, person };
}
