// The calls as they happen, with filters, and each one's details.
import { useState } from 'react';
import type { CallDetail, CallSummary, Calls, Payload, ServerSummary, Session } from '../../gateway/console/shapes.ts';
import { Heading } from '../heading.tsx';
import { Empty, Loaded } from '../states.tsx';
import { useRead } from './api.ts';
import { Badge, Panes, Text, counted, indented, visible } from './parts.tsx';
import { linkTo, usePlace } from './place.ts';
import { Result } from './result.tsx';

const REFRESH_MS = 1000;
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });

const titleOf = ({ server, tool, prompt, method }: CallSummary): string =>
  server && (tool ?? prompt) ? `${server}_${tool ?? prompt}` : [server, method].filter(Boolean).join(' ');

const outcomeOf = ({ outcome = 'running', by }: CallSummary): string =>
  by === 'unknownName' ? 'not found' : outcome.replace('_', ' ');

const durationOf = ({ durationMs: ms }: CallSummary): string =>
  ms < 1000 ? `${Math.ceil(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;

function Filters({ paused, pause }: { paused: boolean; pause: (paused: boolean) => void }) {
  const place = usePlace();
  const { data: servers = [] } = useRead<ServerSummary[]>('/servers');
  const set = (key: string) => (event: { target: { value: string } }) =>
    location.replace(linkTo({ ...place, [key]: event.target.value }));
  return (
    <form className="filters" role="search" onSubmit={(event) => event.preventDefault()}>
      <input
        type="search"
        aria-label="Tool, person, workspace or client"
        placeholder="Tool, person or client"
        defaultValue={place.text}
        onChange={set('text')}
      />
      <select aria-label="Server" value={place.server ?? ''} onChange={set('server')}>
        <option value="">Any server</option>
        {servers.map(({ name }) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <select aria-label="Outcome" value={place.outcome ?? ''} onChange={set('outcome')}>
        <option value="">Any outcome</option>
        {['ok', 'failed', 'denied'].map((outcome) => (
          <option key={outcome}>{outcome}</option>
        ))}
      </select>
      <button type="button" onClick={() => pause(!paused)}>
        {paused ? 'Go on' : 'Pause'}
      </button>
    </form>
  );
}

function CallList({ calls, silent }: Calls) {
  const place = usePlace();
  const isFiltered = [place.server, place.outcome, place.text].some(Boolean);
  return (
    <>
      {silent > 0 && (
        <p className="failure" role="alert">
          The calls of {counted(silent, 'replica')} are missing, for lack of an answer.
        </p>
      )}
      {calls.length === 0 && (
        <Empty title="No calls">
          {isFiltered ? 'None of the latest calls passes these filters.' : 'They appear here as they happen.'}
        </Empty>
      )}
      <ul className="cards">
        {calls.map((call) => (
          <li key={call.id}>
            <a href={linkTo({ ...place, call: call.id })} aria-current={call.id === place.call}>
              <span className="row">
                <strong>{visible(titleOf(call))}</strong> <Badge>{outcomeOf(call)}</Badge>
              </span>
              <span className="facts">
                <time>{clock.format(call.at)}</time>
                <span>{visible(call.person ?? call.workspace)}</span>
                {call.client && <span>{visible(call.client)}</span>}
                <span>{durationOf(call)}</span>
              </span>
              {call.cause && <span className="snippet">{visible(call.cause)}</span>}
            </a>
          </li>
        ))}
      </ul>
    </>
  );
}

const Part = ({ title, payload }: { title: string; payload?: Payload }) =>
  payload && (
    <>
      <h3>{title}</h3>
      <Text label={title}>{indented(payload.text)}</Text>
      {payload.isCut && <p className="muted">Only the start of it was kept.</p>}
    </>
  );

function CallPane({ call, arguments: request, answer, isLocal }: CallDetail & { isLocal: boolean }) {
  const facts = {
    Began: new Date(call.at).toLocaleString(),
    Took: durationOf(call),
    Person: call.person,
    Workspace: call.workspace,
    Client: call.client,
    'Decided by': [call.by, call.decidedBy].filter(Boolean).join(', '),
    Error: call.outcome === call.errorType ? undefined : call.errorType,
  };
  return (
    <div className="stack">
      <Heading>{visible(titleOf(call))}</Heading>
      <p>
        <Badge>{outcomeOf(call)}</Badge>
      </p>
      <dl>
        {Object.entries(facts).map(
          ([name, value]) =>
            value && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{visible(value)}</dd>
              </div>
            ),
        )}
      </dl>
      {call.cause && <Text label="Cause">{call.cause}</Text>}
      <Part title="Request" payload={request} />
      {answer && !answer.isCut && call.tool && /^(ok|tool_error)$/.test(call.outcome ?? '') ? (
        <Result json={answer.text} />
      ) : (
        <Part title="Answer" payload={answer} />
      )}
      {!request && (
        <p className="muted">
          {isLocal
            ? 'Its arguments and its answer have made room for newer ones.'
            : 'A cluster keeps neither arguments nor results.'}
        </p>
      )}
    </div>
  );
}

function LocalCall({ id }: { id: string }) {
  const query = useRead<CallDetail>(`/calls/${encodeURIComponent(id)}`, REFRESH_MS);
  return <Loaded query={query}>{(detail) => <CallPane {...detail} isLocal />}</Loaded>;
}

/** In a cluster the list has all there is of a call. It is kept here, since newer calls push it out of that list. */
function ListedCall({ listed }: { listed: CallSummary | undefined }) {
  const [call, keep] = useState(listed);
  if (listed && listed !== call) keep(listed);
  return call ? (
    <CallPane call={call} isLocal={false} />
  ) : (
    <Empty title="This call is not among the latest">The audit log has it.</Empty>
  );
}

export function CallsView({ session }: { session: Session }) {
  const { call: open, ...place } = usePlace();
  const [paused, pause] = useState(false);
  const { server = '', outcome = '', text = '' } = place;
  const query = useRead<Calls>(
    `/calls?${new URLSearchParams({ server, outcome, text })}`,
    paused ? undefined : REFRESH_MS,
  );
  const listed = query.data?.calls.find(({ id }) => id === open);
  const detail =
    open && (session.isLocal ? <LocalCall key={open} id={open} /> : <ListedCall key={open} listed={listed} />);
  return (
    <Panes
      list={
        <>
          <Filters paused={paused} pause={pause} />
          <Loaded query={query}>{(calls) => <CallList {...calls} />}</Loaded>
        </>
      }
      detail={
        detail ?? (
          <Empty title="Nothing is open">
            {session.isAdmin ? "These are everyone's calls." : 'These are your own calls.'} Choose one to see more.
          </Empty>
        )
      }
      back={open && linkTo(place)}
    />
  );
}
