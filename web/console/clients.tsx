// The config to paste into each client.
import { useMutation } from '@tanstack/react-query';
import type { ClientConfig } from '../../gateway/console/shapes.ts';
import { Heading } from '../heading.tsx';
import { Failure, Loaded } from '../states.tsx';
import { useRead } from './api.ts';
import { Text } from './parts.tsx';
import { linkTo, usePlace } from './place.ts';

function Config({ config: { file, text } }: { config: ClientConfig }) {
  const copy = useMutation({ mutationFn: () => navigator.clipboard.writeText(text) });
  return (
    <>
      <p>
        Merge this into <code>{file}</code>.
        {text.includes('YOUR_TOKEN') && " Put your workspace's token in place of YOUR_TOKEN."}
      </p>
      <Text label="Config">{text}</Text>
      {/* A page that came over plain HTTP from another host has no clipboard. */}
      {isSecureContext && (
        <div className="actions">
          <button onClick={() => copy.mutate()}>{copy.isSuccess ? 'Copied' : 'Copy'}</button>
        </div>
      )}
      <Failure error={copy.error} />
    </>
  );
}

export function ClientsView() {
  const { client: chosen = 'claude' } = usePlace();
  return (
    <main className="single">
      <section className="stack">
        <Heading>Connect a client</Heading>
        <Loaded query={useRead<ClientConfig[]>('/clients')}>
          {(configs) => (
            <>
              <nav aria-label="Clients">
                {configs.map(({ client }) => (
                  <a key={client} href={linkTo({ view: 'clients', client })} aria-current={client === chosen}>
                    {client}
                  </a>
                ))}
              </nav>
              {configs.map((config) => config.client === chosen && <Config key={chosen} config={config} />)}
            </>
          )}
        </Loaded>
      </section>
    </main>
  );
}
