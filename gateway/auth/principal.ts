// Who is calling.
import type { WorkspaceRoute } from '../../routes/table.ts';

export interface Principal {
  /** The grants and limits that the caller acts under. */
  workspace: WorkspaceRoute;
  /** Set for someone who logged in. A workspace's token stands for no person. */
  person?: { subject: string; expiresAt: number };
  /** Names the credential without being it. A person's stays the same when their JWT is renewed. */
  credentialId: string;
  /** False once the credential no longer stands for the workspace. */
  isValid: () => boolean;
}

/** mcp/ knows callers only by these keys: `owner` keeps their processes and sessions apart, and `quotaKey` their memory. */
export const keysOf = ({ workspace }: Principal): { owner: string; ownerUid?: string; quotaKey: string } => ({
  owner: workspace.name,
  ownerUid: workspace.uid,
  quotaKey: workspace.name,
});
