// The approvals that wait, as one viewer may see and decide them.
import type { FastifyRequest } from 'fastify';
import { labelOf } from '../../routes/person.ts';
import { decide, needsFor, waitingFor, type Decider } from '../approvals/deciding.ts';
import { isApproved } from '../approvals/records.ts';
import { auditEvent } from '../audit/events.ts';
import type { Gateway } from '../gateway.ts';
import type { WaitingCall } from './shapes.ts';
import type { Viewer } from './viewer.ts';

function deciderOf({ principal: { person, workspaces }, isAdmin }: Viewer, { headers }: FastifyRequest): Decider {
  const isOwner = isAdmin && !person;
  const workspace = person || isOwner ? undefined : workspaces[0];
  return { person, workspace, isOwner, inBrowser: headers.authorization === undefined, seesAll: isAdmin };
}

export function waitingCalls({ store }: Gateway, viewer: Viewer, request: FastifyRequest): WaitingCall[] {
  const decider = deciderOf(viewer, request);
  return waitingFor(store, decider).map(([, approval]) => ({
    ...approval,
    person: approval.person && labelOf(approval.person),
    mayDecide: needsFor(decider, approval).length > 0,
  }));
}

export async function decideCall(
  gateway: Gateway,
  viewer: Viewer,
  request: FastifyRequest<{ Params: { name: string } }>,
  approves: boolean,
): Promise<{ isApproved: boolean }> {
  const approval = await decide(gateway.store, deciderOf(viewer, request), request.params.name, approves);
  const [{ id, workspace, server, tool }, { person, source }] = [approval, viewer.principal];
  auditEvent(gateway.login.log, approves ? 'approval given' : 'approval refused', {
    approval: id,
    person,
    workspace,
    server,
    tool,
    ...source,
  });
  return { isApproved: isApproved(approval) };
}
