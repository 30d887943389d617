// Who is calling.
import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { unmapped } from '../../net/addresses.ts';
import { memberOwner } from '../../mcp/protocol/owner.ts';
import type { Person } from '../../routes/person.ts';
import type { WorkspaceRoute } from '../../routes/table.ts';
import type { Claimed } from './claims.ts';
import type { Reach } from './resources.ts';

/** What a valid token or cookie says of its bearer. The times are in milliseconds. */
export interface Identity extends Claimed {
  issuedAt: number;
  expiresAt: number;
  reach: Reach[];
  oauthClient?: string;
  /** For a login that Cortex keeps: the person as the provider last described them, or undefined once it has ended. */
  present?: () => Person | undefined;
}

/** Where a request came from. */
export interface Source {
  address: string | undefined;
  /** The peer, if it named `address` in X-Forwarded-For. Only a peer that is your proxy can be believed. */
  via?: string;
}

export function sourceOf(headers: IncomingHttpHeaders, peer: string | undefined): Source {
  const named = headers['x-forwarded-for']?.toString().split(',').at(-1)?.trim();
  const direct = peer && unmapped(peer);
  return named && isIP(named) ? { address: unmapped(named), via: direct } : { address: direct };
}

export interface Principal {
  /** The grants and limits that the caller may act under, by name. There is at least one, and a token has just one. */
  workspaces: WorkspaceRoute[];
  /** Set for someone who logged in. A workspace's token stands for no person. */
  person?: Person;
  /** The OAuth client through which the person logged in, if that is known. */
  oauthClient?: string;
  source?: Source;
  /** The folder that the caller's window works in, if it has said so. */
  project?: string;
  /** When the credential expires. */
  expiresAt?: number;
  /** Names the credential without being it. A person's stays the same when their token is renewed. */
  credentialId: string;
  /** False once the credential no longer stands for these workspaces. */
  isValid: () => boolean;
}

/** mcp/ knows callers only by such keys, by which it keeps their processes, sessions and shares of memory apart. */
export const ownerOf = (workspace: string, person: Pick<Person, 'id'> | undefined): string =>
  person ? memberOwner(workspace, person.id) : workspace;
