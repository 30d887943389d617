// What is stored of a call that waits for approval. These names and shapes are a stored format.
import type { Person } from '../../routes/person.ts';
import type { Match } from '../../routes/rules/rules.ts';
import type { Kind } from '../../store/store.ts';

export const LIMITS = {
  /** Many clients give a call up after a minute. */
  holdMs: 45_000,
  /** For a person to decide. */
  decideMs: 60 * 60_000,
  /** For the caller to spend an approval. A refusal stands for as long, so that an agent cannot ask again at once. */
  spendMs: 15 * 60_000,
  /** An approver has to be able to read all of them. */
  argumentBytes: 128 * 1024,
  waitingOfOne: 20,
};

/** One rule that wants the call approved. With no `approvers`, the caller's own user decides. */
export interface Need extends Match {
  approvedBy?: string;
}

export interface Approval {
  /** The reference that people see. */
  id: string;
  person?: Person;
  workspace: string;
  /** Tells the workspace from an earlier one of its name. */
  workspaceUid?: string;
  /** Under `cortex dev`, the folder of the window that calls. */
  project?: string;
  server: string;
  tool: string;
  /** As JSON, and as the server will get them. */
  arguments: string;
  needs: Need[];
  deniedBy?: string;
  createdAt: number;
  expiresAt: number;
}

/** By a digest of the caller, the call and the rules, so that only an identical retry finds its record. */
export const APPROVALS: Kind<Approval> = { name: 'approval', limit: 500, expiresAt: ({ expiresAt }) => expiresAt };

export const isApproved = ({ needs, deniedBy }: Approval): boolean =>
  deniedBy === undefined && needs.every(({ approvedBy }) => approvedBy !== undefined);

export const isWaiting = (approval: Approval): boolean => approval.deniedBy === undefined && !isApproved(approval);

export const approversOf = ({ needs }: Pick<Approval, 'needs'>): string =>
  [...new Set(needs.flatMap(({ approvedBy }) => approvedBy ?? []))].join(', ');
