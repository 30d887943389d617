// The servers: their health, their tools with what those cost in context, and what they have printed.
import type { ServerDetail, ServerSummary, Session } from '../../gateway/console/shapes.ts';
import { Heading } from '../heading.tsx';
import { Empty, Loaded } from '../states.tsx';
import { useRead } from './api.ts';
import { Badge, Panes, Text, counted, tokensIn, visible } from './parts.tsx';
import { PinDifference } from './pin.tsx';
import { linkTo, usePlace } from './place.ts';
import { ToolPane } from './tool.tsx';

const REFRESH_MS = 2000;

const Size = ({ tools, bytes }: Pick<ServerSummary, 'tools' | 'bytes'>) => (
  <span>{tools > 0 ? `${counted(tools, 'tool')}, ${tokensIn(bytes)}` : 'No tools'}</span>
);

function ServerList({ servers, isLocal }: { servers: ServerSummary[]; isLocal: boolean }) {
  const { server: open } = usePlace();
  const sum = (key: 'tools' | 'bytes'): number => servers.reduce((total, server) => total + server[key], 0);
  if (servers.length === 0)
    return (
      <Empty title="There are no servers">
        {isLocal ? 'cortex init brings in those that your agents have.' : 'None of your workspaces is granted one.'}
      </Empty>
    );
  return (
    <>
      <p className="facts">
        <span>{counted(servers.length, 'server')}</span>
        <Size tools={sum('tools')} bytes={sum('bytes')} />
      </p>
      <ul className="cards">
        {servers.map((server) => (
          <li key={server.name}>
            <a href={linkTo({ server: server.name })} aria-current={server.name === open}>
              <span className="row">
                <strong>{server.name}</strong> <Badge>{server.state}</Badge>
              </span>
              <span className="facts">
                <Size {...server} />
                {server.project && <span>Only in {server.project}</span>}
              </span>
              {server.cause && <span className="snippet">{visible(server.cause)}</span>}
            </a>
          </li>
        ))}
      </ul>
    </>
  );
}

function Output({ server: { name, output }, isLocal }: { server: ServerDetail; isLocal: boolean }) {
  if (!output) return null;
  return (
    <>
      <h3>Last output</h3>
      {output.length > 0 ? (
        <Text label="Last output">{output.join('\n')}</Text>
      ) : (
        <p className="muted">The gateway has seen none.</p>
      )}
      {!isLocal && (
        <p className="muted">
          A pod's whole log: <code>kubectl logs -l cortex.dev/server={name}</code>
        </p>
      )}
    </>
  );
}

function ServerPane({ server, isLocal }: { server: ServerDetail; isLocal: boolean }) {
  const { name, state, cause, pin, definitions } = server;
  return (
    <div className="stack">
      <Heading>{name}</Heading>
      <p className="facts">
        <Badge>{state}</Badge>
        <Size {...server} />
        <a href={linkTo({ view: 'calls', server: name })}>Its calls</a>
        {state === 'needs login' && <a href={linkTo({ view: 'connections' })}>Log in to it</a>}
      </p>
      {cause && <Text label="Cause">{cause}</Text>}
      {pin && <PinDifference pin={pin} />}
      {definitions.length > 0 && <h3>Tools, the costliest first</h3>}
      <ul className="cards">
        {definitions
          .toSorted((a, b) => b.bytes - a.bytes)
          .map((tool) => (
            <li key={tool.name}>
              <a href={linkTo({ server: name, tool: tool.name })}>
                <span className="row">
                  <strong>{tool.name}</strong> <span className="muted">{tokensIn(tool.bytes)}</span>
                </span>
                <span className="snippet">{visible(tool.description ?? '')}</span>
              </a>
            </li>
          ))}
      </ul>
      <Output server={server} isLocal={isLocal} />
    </div>
  );
}

function Detail({ name, session }: { name: string; session: Session }) {
  const { tool: wanted } = usePlace();
  return (
    <Loaded query={useRead<ServerDetail>(`/servers/${encodeURIComponent(name)}`, REFRESH_MS)}>
      {(server) => {
        const tool = server.definitions.find((one) => one.name === wanted);
        return tool ? (
          <ToolPane key={tool.name} server={name} tool={tool} session={session} />
        ) : (
          <ServerPane server={server} isLocal={session.isLocal} />
        );
      }}
    </Loaded>
  );
}

export function ServersView({ session }: { session: Session }) {
  const { server } = usePlace();
  const query = useRead<ServerSummary[]>('/servers', REFRESH_MS);
  return (
    <Panes
      list={<Loaded query={query}>{(servers) => <ServerList servers={servers} isLocal={session.isLocal} />}</Loaded>}
      detail={
        server ? (
          <Detail key={server} name={server} session={session} />
        ) : (
          <Empty title="Nothing is open">Choose a server to see its tools, and to try them.</Empty>
        )
      }
      back={server && linkTo({})}
    />
  );
}
