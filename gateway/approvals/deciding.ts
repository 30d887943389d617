// Who may see a request for approval and decide it, and what their decision does to its record.
import { CODE, Refusal } from '../../mcp/protocol/errors.ts';
import { labelOf, type Person } from '../../routes/person.ts';
import type { Approvers, WorkspaceRoute } from '../../routes/table.ts';
import type { Store } from '../../store/store.ts';
import { APPROVALS, LIMITS, isWaiting, type Approval, type Need } from './records.ts';

export interface Decider {
  person?: Person;
  /** Set for the holder of a workspace's token. */
  workspace?: Pick<WorkspaceRoute, 'name' | 'uid'>;
  /** Set for the user of `cortex dev`. */
  isOwner: boolean;
  /** Whether they came with a browser's login, which no agent holds. */
  inBrowser: boolean;
  seesAll: boolean;
}

const names = ({ groups = [], emails = [] }: Approvers, person: Person): boolean =>
  groups.some((group) => person.groups.includes(group)) || emails.some((email) => email.toLowerCase() === person.email);

const isCaller = ({ person, workspace }: Decider, approval: Approval): boolean =>
  approval.person
    ? approval.person.id === person?.id
    : approval.workspace === workspace?.name && approval.workspaceUid === workspace.uid;

function mayDecide(decider: Decider, approval: Approval, { approvers }: Need): boolean {
  if (!approvers) return isCaller(decider, approval) || (decider.isOwner && !approval.person);
  // Any token of the caller's may be in their agent's hands.
  return !!decider.person && names(approvers, decider.person) && (decider.inBrowser || !isCaller(decider, approval));
}

export const needsFor = (decider: Decider, approval: Approval): Need[] =>
  approval.needs.filter((need) => need.approvedBy === undefined && mayDecide(decider, approval, need));

/** The requests that still wait, and that this person made, may decide or oversees. Oldest first. */
export function waitingFor(store: Store, decider: Decider): [key: string, approval: Approval][] {
  const sees = (approval: Approval): boolean =>
    decider.seesAll || isCaller(decider, approval) || needsFor(decider, approval).length > 0;
  const all = store.entries(APPROVALS).filter(([, approval]) => isWaiting(approval) && sees(approval));
  return all.sort(([, a], [, b]) => a.createdAt - b.createdAt);
}

function nameOf({ person, workspace }: Decider): string {
  if (person) return labelOf(person);
  return workspace === undefined ? 'the user of cortex dev' : `the token of ${workspace.name}`;
}

function decided(approval: Approval, decider: Decider, approves: boolean): Approval {
  const [own, by] = [needsFor(decider, approval), nameOf(decider)];
  const next = approves
    ? { ...approval, needs: approval.needs.map((need) => (own.includes(need) ? { ...need, approvedBy: by } : need)) }
    : { ...approval, deniedBy: by };
  return isWaiting(next) ? next : { ...next, expiresAt: Date.now() + LIMITS.spendMs };
}

export async function decide(store: Store, decider: Decider, id: string, approves: boolean): Promise<Approval> {
  const gone = new Refusal(404, CODE.invalidRequest, 'No such request waits: it was decided, or has expired');
  const [key, seen] = waitingFor(store, decider).find(([, approval]) => approval.id === id) ?? [];
  if (key === undefined || !seen) throw gone;
  if (needsFor(decider, seen).length === 0)
    throw new Refusal(
      403,
      CODE.denied,
      'Only one of its approvers can decide this, and never with a token of the caller',
    );
  const isOpen = (one: Approval | undefined): one is Approval =>
    one?.id === id && isWaiting(one) && needsFor(decider, one).length > 0;
  const { before, after } = await store.update(APPROVALS, key, (one) =>
    isOpen(one) ? decided(one, decider, approves) : one,
  );
  if (!after || before === after) throw gone;
  return after;
}
