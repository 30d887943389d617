// Who is calling.
import { memberOwner } from '../../mcp/protocol/owner.ts';
import type { Person } from '../../routes/person.ts';
import type { WorkspaceRoute } from '../../routes/table.ts';

export interface Principal {
  /** The grants and limits that the caller may act under, by name. There is at least one, and a token has just one. */
  workspaces: WorkspaceRoute[];
  /** Set for someone who logged in. A workspace's token stands for no person. */
  person?: Person;
  /** The OAuth client through which the person logged in, if that is known. */
  oauthClient?: string;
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
