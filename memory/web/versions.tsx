// An entry's earlier versions. Bringing one back is an edit, so the present text becomes a version in turn.
import { useRef, useState } from 'react';
import { Failure, Loaded } from '../../web/states.tsx';
import type { Entry, Page, Version, VersionSummary } from '../core/schemas.ts';
import { Difference } from './difference.tsx';
import { Time } from './facts.tsx';
import { changeEntry, pathOf, useRead, useWrite } from './queries.ts';

interface VersionsProps {
  entry: Entry;
  mayRestore: boolean;
}

function Comparison({ entry, mayRestore, revision, done }: VersionsProps & { revision: number; done: () => void }) {
  const restoring = useWrite(
    `restore ${entry.id}`,
    ({ title, content, tags }: Version) =>
      changeEntry(entry.id, { revision: entry.revision, title: title ?? null, content, tags }),
    done,
  );
  return (
    <Loaded query={useRead<Version>(`${pathOf(entry.id)}/versions/${revision}`)}>
      {(version) => (
        <>
          <Difference from={{ ...entry, shared: false }} to={version} names={['Now', `Version ${revision}`]} />
          <Failure error={restoring.error} />
          {mayRestore && (
            <button disabled={restoring.isPending} onClick={() => restoring.mutate(version)}>
              {restoring.isPending ? 'Bringing back…' : 'Bring back'}
            </button>
          )}
        </>
      )}
    </Loaded>
  );
}

export function Versions(props: VersionsProps) {
  const [chosen, setChosen] = useState<number>();
  const heading = useRef<HTMLHeadingElement>(null);
  const versions = useRead<Page<VersionSummary>>(`${pathOf(props.entry.id)}/versions`);
  function done(): void {
    setChosen(undefined);
    heading.current?.focus();
  }
  return (
    <section className="versions" aria-label="Earlier versions">
      <h3 ref={heading} tabIndex={-1}>
        Earlier versions
      </h3>
      <Loaded query={versions}>
        {({ items }) => (
          <ol>
            {items.length === 0 && <li className="facts">No earlier text of this entry is kept.</li>}
            {items.map(({ revision, updatedAt, snippet }) => (
              <li key={revision}>
                <button
                  className="version"
                  aria-expanded={revision === chosen}
                  onClick={() => setChosen(revision === chosen ? undefined : revision)}
                >
                  <strong>Version {revision}</strong> <Time at={updatedAt} /> <span>{snippet}</span>
                </button>
                {revision === chosen && <Comparison {...props} revision={revision} done={done} />}
              </li>
            ))}
          </ol>
        )}
      </Loaded>
    </section>
  );
}
