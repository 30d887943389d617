// The calls that wait for approval, each with all of its arguments.
import { useMutation } from '@tanstack/react-query';
import type { WaitingCall } from '../../gateway/console/shapes.ts';
import { Heading } from '../heading.tsx';
import { Empty, Failure, Loaded } from '../states.tsx';
import { textAt, useRead } from './api.ts';
import { Text, indented, visible } from './parts.tsx';

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });

function whoDecides({ approvers, approvedBy }: WaitingCall['needs'][number]): string {
  if (approvedBy) return `approved by ${approvedBy}`;
  return `for ${approvers ? [approvers.groups, approvers.emails].flatMap((some) => some ?? []).join(' or ') : "the caller's user"}`;
}

function Request({ call, decide }: { call: WaitingCall; decide: (method: string) => void }) {
  const { id, person, workspace, project, server, tool, needs, expiresAt, mayDecide } = call;
  return (
    <li className="stack card whole">
      <strong>{visible(`${server}_${tool}`)}</strong>
      <p className="facts">
        <span>{visible(person ?? `Workspace ${workspace}`)}</span>
        {project && <span>In {visible(project)}</span>}
        <span>Request {id}</span>
        <span>Expires at {clock.format(expiresAt)}</span>
      </p>
      {needs.map((need) => (
        <p key={need.by}>
          {visible(need.message)}{' '}
          <span className="muted">
            {need.by}, {whoDecides(need)}
          </span>
        </p>
      ))}
      <Text label={`Arguments of request ${id}`}>{indented(call.arguments)}</Text>
      {mayDecide ? (
        <div className="actions">
          <button className="primary" aria-label={`Approve request ${id}`} onClick={() => decide('POST')}>
            Approve
          </button>
          <button aria-label={`Refuse request ${id}`} onClick={() => decide('DELETE')}>
            Refuse
          </button>
        </div>
      ) : (
        <p className="muted">Someone else has to decide this.</p>
      )}
    </li>
  );
}

export function ApprovalsView() {
  const query = useRead<WaitingCall[]>('/approvals', 1000);
  const decision = useMutation({
    mutationFn: ({ id, method }: { id: string; method: string }) => textAt(`/approvals/${id}`, { method }),
    onSettled: () => query.refetch(),
  });
  const list = (calls: WaitingCall[]) => (
    <ul className="cards">
      {calls.map((call) => (
        <Request key={call.id} call={call} decide={(method) => decision.mutate({ id: call.id, method })} />
      ))}
    </ul>
  );
  return (
    <main className="single">
      <section className="stack">
        <Heading>Calls that wait for approval</Heading>
        <Failure error={decision.error} />
        <Loaded query={query}>
          {(calls) =>
            calls.length > 0 ? (
              list(calls)
            ) : (
              <Empty title="Nothing waits">A call appears here when a rule asks for approval.</Empty>
            )
          }
        </Loaded>
      </section>
    </main>
  );
}
