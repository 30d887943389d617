// What an empty memory says about filling it.
import { useViewer } from './identity.tsx';
import { linkTo, NEW } from './place.ts';

const isLocal = ['127.0.0.1', 'localhost', '[::1]'].includes(location.hostname);

export function Welcome() {
  const { workspace, person, has } = useViewer();
  // A person has no token of the workspace, and logs in from the client.
  const target = isLocal ? '' : person ? ' --url "$CORTEX_URL/mcp"' : ` ${workspace}`;
  return (
    <div className="welcome">
      <h2>Nothing here yet</h2>
      {has('remember') && (
        <p>
          <a href={linkTo({ entry: NEW })}>Write a note</a>, or let an agent do it.
        </p>
      )}
      {!isLocal && (
        <p>
          In a terminal, first set <code>CORTEX_URL</code> to the gateway's address and <code>CORTEX_TOKEN</code> to a
          workspace's token.
        </p>
      )}
      <p>To connect an agent, print the config for its client. Then ask it to remember something.</p>
      <pre>{`cortex connect${target} --client claude`}</pre>
      {has('ingest_document') && (
        <>
          <p>To load Markdown and text files, run this in their folder.</p>
          <pre>cortex memory ingest .</pre>
        </>
      )}
      <p>
        If <code>cortex</code> is not installed, run <code>dist/cortex.js</code> of a checkout in its place.
      </p>
    </div>
  );
}
